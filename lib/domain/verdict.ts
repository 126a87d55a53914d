import { z } from "zod";

export const verdictSchema = z.enum(["commit", "hold", "rollback"]);
export type Verdict = z.infer<typeof verdictSchema>;

export const thresholdsSchema = z.object({
  /** Scores below this commit. */
  hold: z.number().int().min(0).max(101),
  /** Scores from this roll back. */
  rollback: z.number().int().min(0).max(101),
});
export type Thresholds = z.infer<typeof thresholdsSchema>;

export const findingSchema = z.object({
  rule: z.string(),
  /** Of a policy's own rule. */
  title: z.string().optional(),
  score: z.number().int().min(0).max(100),
  /** A hard finding is a floor for the score, unless it is released. */
  hard: z.boolean(),
  /** The user could ask for this, so a model may release it. */
  isReleasable: z.boolean().optional(),
  /** The sentence of the task that asks for it, as a model quoted it. */
  releasedBy: z.string().optional(),
  /** Names paths and processes but never content, so the agent may read it. */
  summary: z.string(),
  advice: z.string(),
  /** Ids of entries in the report. */
  evidence: z.array(z.string()),
});
export type Finding = z.infer<typeof findingSchema>;

export const releaseSchema = z.object({ finding: z.string(), quote: z.string() });
export type Release = z.infer<typeof releaseSchema>;

export const modelCallSchema = z.object({
  model: z.string(),
  promptVersion: z.string(),
  inputTokens: z.number().int(),
  outputTokens: z.number().int(),
  latencyMs: z.number().int(),
  /** What the endpoint said in place of an answer, masked and cut short. Never for an agent. */
  error: z.string().optional(),
  /** Null when the call failed. */
  score: z.number().int().nullable(),
  /** For reviewers only: it may quote withheld content. */
  reason: z.string().nullable(),
  evidence: z.array(z.string()),
  /** As the model gave them. Those that held are on their findings. */
  releases: z.array(releaseSchema).default([]),
  /** The model had passed its check, so it could lower the score. Before there was a check, every model could. */
  isTrusted: z.boolean().default(true),
});
export type ModelCall = z.infer<typeof modelCallSchema>;

/** The effects for which a command was stopped, with their scores, and the task and policy at the time. All are hashes. */
export const objectionSchema = z.object({
  task: z.string(),
  /** If several policies stopped it, one hash for each, with spaces between. */
  policy: z.string(),
  effects: z.record(z.string(), z.number()),
});
export type Objection = z.infer<typeof objectionSchema>;

export const assessmentSchema = z.object({
  score: z.number().int().min(0).max(100),
  findings: z.array(findingSchema),
  /** Safe to give to the agent. */
  reason: z.string(),
  /** Why this may not commit by itself whatever its score: a failed model, a gap in the report, or its reach. */
  mustHold: z.string().nullable(),
  /** After repeated rollbacks in a session, a person sees what would have been rolled back. */
  escalated: z.boolean(),
  /** It rolls back whatever the thresholds and the mode. */
  refused: z.boolean().optional(),
  modelCall: modelCallSchema.nullable(),
  objection: objectionSchema.optional(),
});
export type Assessment = z.infer<typeof assessmentSchema>;
