import { z } from "zod";
import { accessSchema } from "./acts";
import { isAddress, normaliseHost, parseRange, WORKER_HOST } from "./addresses";
import type { Destination } from "./connection";

function isHostPattern(pattern: string): boolean {
  return pattern === "*" || parseRange(pattern) !== undefined || !!normaliseHost(pattern.replace(/^\*\.(?=.)/, "x."));
}

export const networkRuleSchema = z
  .strictObject({
    action: z.enum(["allow", "deny", "ask"]),
    host: z
      .string()
      .refine(
        isHostPattern,
        "host must be a name, an address, a range such as 10.0.0.0/8, *.example.com or *; a port goes in `port`",
      ),
    /** Every port when left out. */
    port: z.number().int().min(1).max(65535).optional(),
    /** What an `allow` grants. Left out, it is `write`. */
    access: accessSchema.optional(),
    /** False leaves the host's TLS alone, for clients that pin certificates. */
    inspect: z.boolean().optional(),
    /** Secrets, as a hold names them, that an `allow` does not ask about. */
    secrets: z.array(z.string().min(1)).optional(),
    /** Databases there in which an `allow` covers dropping and emptying. */
    resets: z.array(z.string().min(1)).optional(),
  })
  .refine(
    ({ action, access, secrets, resets }) => action === "allow" || !(access || secrets || resets),
    "access, secrets and resets say what a rule allows, so they need `action: allow`",
  );
export type NetworkRule = z.infer<typeof networkRuleSchema>;

const EXACT = 1000;
const STRICTNESS = { allow: 0, ask: 2, deny: 3 } as const;
/** With a port, a rule for one of these is a rule for the worker's machine. */
const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "::1"];

/** How narrowly the pattern names the host, or undefined if it does not cover it. */
export function specificity(pattern: string, host: string): number | undefined {
  if (pattern === "*") return 0;
  const range = parseRange(pattern);
  if (range) return isAddress(host) && range.contains(host) ? 1 + range.bits : undefined;
  if (!pattern.startsWith("*.")) return normaliseHost(pattern) === host ? EXACT : undefined;
  const suffix = `.${normaliseHost(pattern.slice(2))}`;
  return host.endsWith(suffix) ? suffix.length : undefined;
}

/** The narrowest host wins, then a rule with a port, then the strictest action. The order of rules means nothing. */
export function matchRule(rules: readonly NetworkRule[], { host, port }: Destination): NetworkRule | undefined {
  let best: { rule: NetworkRule; rank: number } | undefined;
  for (const rule of rules) {
    if ((rule.port ?? port) !== port) continue;
    const isAlias = host === WORKER_HOST && rule.port !== undefined && LOOPBACK_NAMES.includes(rule.host);
    const narrowness = isAlias ? EXACT : specificity(rule.host, host);
    if (narrowness === undefined) continue;
    const strictness = STRICTNESS[rule.action] + Number(rule.access === "read");
    const rank = narrowness * 8 + (rule.port === undefined ? 0 : 4) + strictness;
    if (!best || rank > best.rank) best = { rule, rank };
  }
  return best?.rule;
}

export function describeRule({ action, host, port, access }: NetworkRule): string {
  return `"${action} ${host}${port === undefined ? "" : ` port ${port}`}${access === "read" ? " for reading" : ""}"`;
}
