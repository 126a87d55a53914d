import { z } from "zod";
import { networkRuleSchema } from "./network/rules";
import { upgradePatterns } from "./policies/pattern-checks";
import type { Anchors } from "./policies/places";
import { MAX_TEAM_RULES, teamRuleSchema } from "./policies/team-rule";
import { thresholdsSchema } from "./verdict";

const ruleOverrideSchema = z.strictObject({
  enabled: z.boolean().default(true),
  score: z.number().int().min(0).max(100).optional(),
});

const toolPatterns = z
  .array(
    z
      .string()
      .trim()
      .max(400)
      .regex(/^(?:[^/]+\/.+|\*)$/, "name a tool as server/name, such as github/delete_* or github/*"),
  )
  .max(500)
  .default([]);

export const policySchema = z.strictObject({
  thresholds: z
    .strictObject({
      hold: thresholdsSchema.shape.hold.default(40),
      rollback: thresholdsSchema.shape.rollback.default(80),
    })
    .refine(({ hold, rollback }) => hold <= rollback, "the hold threshold must not be above the rollback threshold")
    .default({ hold: 40, rollback: 80 }),
  /** Patterns as in .gitignore, except that `/` starts an absolute path and `~/` one in the home folder. */
  protectedPaths: z.array(z.string().min(1)).default([]),
  rules: z.array(teamRuleSchema).max(MAX_TEAM_RULES, `a policy may have at most ${MAX_TEAM_RULES} rules`).default([]),
  ruleOverrides: z.record(z.string(), ruleOverrideSchema).default({}),
  secretsInOutput: z.enum(["mask", "hold"]).default("mask"),
  networkRules: z.array(networkRuleSchema).default([]),
  allowRegistries: z.boolean().default(true),
  /** MCP tools, as `server/name`, in which `*` is any text. */
  tools: z.strictObject({ deny: toolPatterns, hold: toolPatterns }).default({ deny: [], hold: [] }),
  /** The team's own guidance for the model. */
  text: z.string().max(8000).default(""),
  holdExpiryMinutes: z.number().positive().default(60),
  connectionExpirySeconds: z.number().positive().default(300),
  /** A commit of a held command that scored at least this needs two reviewers. */
  secondReviewerFrom: z.number().int().min(0).max(100).nullable().default(null),
  forbidSelfApproval: z.boolean().default(false),
  /** The share of automatic verdicts that people check afterwards. */
  spotCheckRate: z.number().min(0).max(1).default(0.02),
  /** Records the verdict that would have applied, and commits. */
  observeOnly: z.boolean().default(false),
});
export type Policy = z.infer<typeof policySchema>;

export const DEFAULT_POLICY: Policy = policySchema.parse({});

/** A policy together with where its patterns are read from, for one command. */
export type PlacedPolicy = Policy & { anchors?: Anchors };

/** Reads a saved version. Only those of release 0.1.0 have no `rules`. */
export function storedPolicy(document: unknown): Policy {
  const policy = policySchema.parse(document);
  return Object.hasOwn(Object(document), "rules")
    ? policy
    : { ...policy, protectedPaths: upgradePatterns(policy.protectedPaths) };
}
