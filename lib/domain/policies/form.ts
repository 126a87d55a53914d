import { z } from "zod";
import type { ActionResult } from "../common/action-result";
import { parseJson } from "../common/json";
import { type Policy, policySchema } from "../policy";
import { type Mistake, policyMistakes } from "./checks";
import type { TeamRule } from "./team-rule";

/** A network rule's further fields. Its lists have no inputs, and come back as they were sent. */
function networkTerms(form: FormData, index: number, allows: boolean): object {
  const [access, inspect, lists] = ["access", "inspect", "lists"].map((name) => form.getAll(name)[index]);
  const granted = { ...(access && { access }), ...Object(parseJson(String(lists))) };
  return { ...(allows && granted), ...(inspect === "false" && { inspect: false }) };
}

/** The policy form's fields as settings, not yet checked. */
function settingsFrom(form: FormData): Record<keyof Policy, unknown> {
  const text = (name: string): string => String(form.get(name) ?? "").replaceAll("\r\n", "\n");
  const optional = (value: unknown): number | undefined =>
    String(value ?? "").trim() === "" ? undefined : Number(value);
  const number = (name: string): number => optional(text(name)) ?? Number.NaN;
  const lines = (name: string): string[] =>
    text(name)
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  const ownRule = (key: FormDataEntryValue): Record<keyof TeamRule, unknown> => {
    const field = (name: keyof TeamRule): string => `${name}:${key}`;
    return {
      id: text(field("id")).trim(),
      title: text(field("title")),
      reason: text(field("reason")),
      severity: text(field("severity")),
      paths: lines(field("paths")),
      changes: form.getAll(field("changes")),
      programs: lines(field("programs")),
      hosts: lines(field("hosts")),
      advice: text(field("advice")),
      matches: lines(field("matches")),
      ignores: lines(field("ignores")),
    };
  };
  const [actions, ports] = [form.getAll("action"), form.getAll("port")];
  const overrides = form.getAll("rule").flatMap((rule) => {
    const [enabled, score] = [form.has(`enabled:${rule}`), optional(text(`score:${rule}`))];
    return enabled && score === undefined ? [] : [[rule, { enabled, ...(score !== undefined && { score }) }]];
  });
  return {
    thresholds: { hold: number("hold"), rollback: number("rollback") },
    protectedPaths: lines("protectedPaths"),
    rules: form.getAll("ownRule").map(ownRule),
    ruleOverrides: Object.fromEntries(overrides),
    secretsInOutput: text("secretsInOutput"),
    networkRules: form.getAll("host").map((host, index) => {
      const port = optional(ports[index]);
      const terms = networkTerms(form, index, actions[index] === "allow");
      return { action: actions[index], host: String(host).trim(), ...(port !== undefined && { port }), ...terms };
    }),
    allowRegistries: form.has("allowRegistries"),
    tools: { deny: lines("deniedTools"), hold: lines("heldTools") },
    text: text("text"),
    holdExpiryMinutes: number("holdExpiryMinutes"),
    connectionExpirySeconds: number("connectionExpirySeconds"),
    secondReviewerFrom: optional(text("secondReviewerFrom")) ?? null,
    forbidSelfApproval: form.has("forbidSelfApproval"),
    spotCheckRate: Number((number("spotCheckPercent") / 100).toPrecision(12)),
    observeOnly: form.has("observeOnly"),
  };
}

/** A form has no lines to name, and counts from 1. */
function describe({ path, message }: Mistake): string {
  const [setting, index, field] = path;
  if (setting === "protectedPaths") return `Protected paths: ${message}`;
  if (setting === "tools") return `MCP tools to ${String(index)}, line ${Number(field) + 1}: ${message}`;
  if (typeof index !== "number") return `${z.core.toDotPath(path)}: ${message}`;
  return `${setting === "rules" ? "Own" : "Network"} rule ${index + 1}${field ? `, ${String(field)}` : ""}: ${message}`;
}

export function policyFromForm(form: FormData): ActionResult<Policy> {
  const parsed = policySchema.safeParse(settingsFrom(form));
  const mistakes = parsed.success ? policyMistakes(parsed.data) : parsed.error.issues;
  if (parsed.success && mistakes.length === 0) return { ok: true, value: parsed.data };
  return { ok: false, message: mistakes.map(describe).join("\n") };
}
