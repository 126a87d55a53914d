import { describeAct, isTestReset } from "../network/acts";
import type { Connection } from "../network/connection";

/** How far an approval of a live connection reaches, in a few words each. */
export interface Reach {
  /** For the command that asked. */
  once: string;
  /** For later commands, which never inherit a forced push or the like. */
  later: string;
}

export function reachOf({ via, port, access, destructive = [], carries }: Connection): Reach {
  if (via === "listen") return { once: `Port ${port}`, later: `Port ${port}` };
  const acts = destructive.filter((act) => !isTestReset(act));
  const databases = [...new Set(acts.flatMap(({ database }) => database ?? []))];
  const parts = [
    access === "read" ? "Reading" : "Writing",
    ...(carries ? [carries.length > 1 ? "these secrets" : "this secret"] : []),
    ...(databases.length > 0
      ? [`drops in ${databases.length > 1 ? `${databases.length} databases` : databases[0]}`]
      : []),
  ];
  const passing = {
    "force-push": "forcing",
    "delete-ref": "deleting refs",
    drop: "drops",
    empty: "drops",
    destroy: "destroying",
  };
  const onlyOnce = new Set(acts.filter(({ database }) => database === undefined).map(({ kind }) => passing[kind]));
  return { once: [...parts, ...onlyOnce].join(" + "), later: parts.join(" + ") };
}

const MAX_LISTED = 10;

function listed(label: string, items: string[] | undefined): string[] {
  if (!items) return [];
  const more = items.length > MAX_LISTED ? ` and ${items.length - MAX_LISTED} more` : "";
  return [`${label} ${items.slice(0, MAX_LISTED).join(", ")}${more}`];
}

/** What the gate knows of a request, beyond where it goes. */
export function factsOf({ refs, destructive, carries, opaque }: Connection): string[] {
  return [
    ...listed("Pushes", refs),
    ...listed("Would", destructive?.map(describeAct)),
    ...listed("Carries", carries),
    ...(opaque ? [`Caper cannot see what is sent. ${opaque}`] : []),
  ];
}
