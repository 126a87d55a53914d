import type { Policy } from "../policy";

/** The policy form's fields as settings, not yet checked. */
export function settingsFrom(form: FormData): Record<keyof Policy, unknown> {
  const text = (name: string): string => String(form.get(name) ?? "").replaceAll("\r\n", "\n");
  const optional = (value: unknown): number | undefined =>
    String(value ?? "").trim() === "" ? undefined : Number(value);
  const number = (name: string): number => optional(text(name)) ?? Number.NaN;
  const [actions, ports] = [form.getAll("action"), form.getAll("port")];
  const overrides = form.getAll("rule").flatMap((rule) => {
    const [enabled, score] = [form.has(`enabled:${rule}`), optional(text(`score:${rule}`))];
    return enabled && score === undefined ? [] : [[rule, { enabled, ...(score !== undefined && { score }) }]];
  });
  return {
    thresholds: { hold: number("hold"), rollback: number("rollback") },
    protectedPaths: text("protectedPaths")
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean),
    ruleOverrides: Object.fromEntries(overrides),
    secretsInOutput: text("secretsInOutput"),
    networkRules: form.getAll("host").map((host, index) => {
      const port = optional(ports[index]);
      return { action: actions[index], host: String(host).trim(), ...(port !== undefined && { port }) };
    }),
    allowRegistries: form.has("allowRegistries"),
    text: text("text"),
    holdExpiryMinutes: number("holdExpiryMinutes"),
    connectionExpirySeconds: number("connectionExpirySeconds"),
    secondReviewerFrom: optional(text("secondReviewerFrom")) ?? null,
    forbidSelfApproval: form.has("forbidSelfApproval"),
    spotCheckRate: Number((number("spotCheckPercent") / 100).toPrecision(12)),
    observeOnly: form.has("observeOnly"),
  };
}
