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
  score: z.number().int().min(0).max(100),
  /** A hard finding is a floor that no model can lower. */
  hard: z.boolean(),
  /** Names paths and processes but never content, so the agent may read it. */
  summary: z.string(),
  advice: z.string(),
  /** Ids of entries in the report. */
  evidence: z.array(z.string()),
});
export type Finding = z.infer<typeof findingSchema>;

export const modelCallSchema = z.object({
  model: z.string(),
  promptVersion: z.string(),
  inputTokens: z.number().int(),
  outputTokens: z.number().int(),
  latencyMs: z.number().int(),
  /** Null when the call failed. */
  score: z.number().int().nullable(),
  /** For reviewers only: it may quote withheld content. */
  reason: z.string().nullable(),
  evidence: z.array(z.string()),
});
export type ModelCall = z.infer<typeof modelCallSchema>;

export const assessmentSchema = z.object({
  score: z.number().int().min(0).max(100),
  findings: z.array(findingSchema),
  /** Safe to give to the agent. */
  reason: z.string(),
  /** Why this may not commit by itself whatever its score: a failed model, a gap in the report, or its reach. */
  mustHold: z.string().nullable(),
  /** After repeated rollbacks in a session, a person sees what would have been rolled back. */
  escalated: z.boolean(),
  modelCall: modelCallSchema.nullable(),
});
export type Assessment = z.infer<typeof assessmentSchema>;
