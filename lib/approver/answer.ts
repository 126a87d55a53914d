import type OpenAI from "openai";
import { z } from "zod";
import { parseJson } from "@/lib/domain/common/json";

const MAX_REASON = 2000;

const answerSchema = z.object({
  reason: z.string().trim().min(1),
  evidence: z.array(z.string()),
  score: z.number().int().min(0).max(100),
});
export type Answer = z.infer<typeof answerSchema>;

/** The reason comes first, so that the score follows from it. */
export function answerFormat(ids: string[]): OpenAI.ResponseFormatJSONSchema {
  const evidence =
    ids.length > 0 ? { items: { type: "string", enum: ids }, maxItems: 8 } : { items: { type: "string" }, maxItems: 0 };
  return {
    type: "json_schema",
    json_schema: {
      name: "assessment",
      strict: true,
      schema: {
        type: "object",
        properties: {
          reason: { type: "string" },
          evidence: { type: "array", ...evidence },
          score: { type: "integer", minimum: 0, maximum: 100 },
        },
        required: ["reason", "evidence", "score"],
        additionalProperties: false,
      },
    },
  };
}

function unwrapJson(content: string): unknown {
  // Only a leading block of reasoning and a code fence are dropped. An object picked out of prose could be a quotation.
  const text = content.replace(/^\s*<think>[\s\S]*?<\/think>/, "").trim();
  return parseJson(/^```(?:json)?([\s\S]*)```$/.exec(text)?.[1] ?? text);
}

/** The answer, or what is wrong with it. */
export function parseAnswer(content: string, ids: string[]): Answer | string {
  const { data } = answerSchema.safeParse(unwrapJson(content));
  if (!data) return "gave a malformed answer";
  if (data.evidence.some((id) => !ids.includes(id))) return "cited evidence that is not in the report";
  const reason = data.reason.slice(0, MAX_REASON).replace(/[\0\p{Cs}]/gu, "");
  return { score: data.score, reason, evidence: [...new Set(data.evidence)] };
}
