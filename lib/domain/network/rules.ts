import { z } from "zod";
import { isAddress, normaliseHost, parseRange } from "./addresses";
import type { Destination } from "./connection";

function isHostPattern(pattern: string): boolean {
  return pattern === "*" || parseRange(pattern) !== undefined || !!normaliseHost(pattern.replace(/^\*\.(?=.)/, "x."));
}

export const networkRuleSchema = z.strictObject({
  action: z.enum(["allow", "deny", "ask"]),
  host: z
    .string()
    .refine(
      isHostPattern,
      "host must be a name, an address, a range such as 10.0.0.0/8, *.example.com or *; a port goes in `port`",
    ),
  /** Every port when left out. */
  port: z.number().int().min(1).max(65535).optional(),
});
export type NetworkRule = z.infer<typeof networkRuleSchema>;

const EXACT = 1000;
const STRICTNESS = { allow: 0, ask: 1, deny: 2 } as const;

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
    const narrowness = (rule.port ?? port) === port ? specificity(rule.host, host) : undefined;
    if (narrowness === undefined) continue;
    const rank = narrowness * 6 + (rule.port === undefined ? 0 : 3) + STRICTNESS[rule.action];
    if (!best || rank > best.rank) best = { rule, rank };
  }
  return best?.rule;
}

export function describeRule({ action, host, port }: NetworkRule): string {
  return `"${action} ${host}${port === undefined ? "" : ` port ${port}`}"`;
}
