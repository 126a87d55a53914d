import { isTestReset } from "./acts";
import { WORKER_HOST } from "./addresses";
import type { ConnectionRequest } from "./protocol";
import type { NetworkRule } from "./rules";
import { restrictedAddresses } from "./ruling";

function union(one: string[] = [], other: string[] = []): string[] | undefined {
  return one.length + other.length > 0 ? [...new Set([...one, ...other])] : undefined;
}

/** The rules under which this request would not be asked about again. Null where no rule can say that. */
export function rulesAllowing({
  target,
  via,
  access,
  secrets,
  carried,
  acts,
}: ConnectionRequest): NetworkRule[] | null {
  const databases = acts.filter((act) => !isTestReset(act)).map(({ database }) => database);
  if (via === "listen" || !databases.every((database) => database !== undefined)) return null;
  const { host, port } = target;
  const addresses = host === WORKER_HOST ? [] : restrictedAddresses(target).filter((address) => address !== host);
  return [
    { action: "allow", host, port, access, secrets: union(secrets, carried), resets: union(databases) },
    ...addresses.map((address): NetworkRule => ({ action: "allow", host: address, port, access })),
  ];
}

/** Each added rule takes the place of those for the same host and port, and keeps what they allowed. */
export function withRules(rules: NetworkRule[], added: NetworkRule[]): NetworkRule[] {
  return added.reduce((all, rule) => {
    const isSame = ({ host, port }: NetworkRule): boolean => host === rule.host && port === rule.port;
    const earlier = all.find((other) => isSame(other) && other.action === "allow");
    const merged: NetworkRule = {
      ...rule,
      access: earlier && earlier.access !== "read" ? "write" : rule.access,
      inspect: all.find(isSame)?.inspect,
      secrets: union(earlier?.secrets, rule.secrets),
      resets: union(earlier?.resets, rule.resets),
    };
    return [...all.filter((other) => !isSame(other)), JSON.parse(JSON.stringify(merged))];
  }, rules);
}
