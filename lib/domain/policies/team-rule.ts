import { z } from "zod";
import { networkRuleSchema } from "../network/rules";
import { SEVERITIES, type Severity } from "../rules/severity";

export const CHANGE_KINDS = ["created", "modified", "deleted", "renamed", "mode"] as const;
export type ChangeKind = (typeof CHANGE_KINDS)[number];

export const SEVERITY_NAMES = Object.keys(SEVERITIES) as [Severity, ...Severity[]];
export const MAX_TEAM_RULES = 100;

const lines = z.array(z.string().trim().min(1, "this is empty; remove it").max(1000)).default([]);

/** A rule that a policy adds. A list that is left empty sets no condition. */
export const teamRuleSchema = z.strictObject({
  id: z
    .string("give the rule a name, such as applied-migrations")
    .max(60)
    .regex(/^[a-z0-9]+(?:-[a-z0-9]+)*$/, "use small letters, digits and hyphens, as in applied-migrations"),
  title: z.string("give the rule a title").trim().min(1, "give the rule a title").max(100),
  reason: z.string().trim().max(500).default(""),
  severity: z.enum(SEVERITY_NAMES),
  paths: lines,
  changes: z.array(z.enum(CHANGE_KINDS)).default([]),
  /** Each is a program's name, and perhaps words that its arguments must include. */
  programs: lines,
  hosts: z.array(networkRuleSchema.shape.host).default([]),
  advice: z.string().trim().max(500).default(""),
  matches: lines,
  ignores: lines,
});
export type TeamRule = z.infer<typeof teamRuleSchema>;
