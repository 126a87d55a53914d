import { z } from "zod";
import { decisionSchema, textUpTo } from "../command";

export const promptKeyRequestSchema = z.object({
  /** The token whose commands the key is for. It must be the caller's own. */
  agentToken: textUpTo("agentToken", 200),
});
export const promptKeySchema = z.object({ key: z.string() });

export const grantRequestSchema = z.object({ key: textUpTo("key", 200) });

export const grantSchema = z.object({
  /** Good for one answer to the report that is held now. */
  grant: z.string(),
  reportHash: z.string(),
  expiresAt: z.string(),
  /** An approval would be the first of two. */
  needsSecondReviewer: z.boolean(),
});
export type Grant = z.infer<typeof grantSchema>;

export const promptAnswerSchema = decisionSchema
  .pick({ verdict: true, comment: true })
  .extend({ key: textUpTo("key", 200), grant: textUpTo("grant", 200) });
export type PromptAnswer = z.infer<typeof promptAnswerSchema>;
