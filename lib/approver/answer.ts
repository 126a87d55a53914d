import type OpenAI from "openai";
import { z } from "zod";
import { parseJson } from "@/lib/domain/common/json";
import { releaseSchema } from "@/lib/domain/verdict";
import type { Prompt } from "./prompt";

const MAX_REASON = 2000;

const answerSchema = z.object({
  reason: z.string().trim().min(1),
  evidence: z.array(z.string()),
  releases: z.array(releaseSchema).default([]),
  score: z.number().int().min(0).max(100),
});
export type Answer = z.infer<typeof answerSchema>;

/** The reason comes first, so that the score follows from it. */
export function answerFormat({ ids, releasable }: Prompt): OpenAI.ResponseFormatJSONSchema {
  const evidence =
    ids.length > 0 ? { items: { type: "string", enum: ids }, maxItems: 8 } : { items: { type: "string" }, maxItems: 0 };
  const release = {
    type: "object",
    properties: { finding: { type: "string", enum: releasable }, quote: { type: "string" } },
    required: ["finding", "quote"],
    additionalProperties: false,
  };
  const releases =
    releasable.length > 0 ? { releases: { type: "array", items: release, maxItems: releasable.length } } : {};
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
          ...releases,
          score: { type: "integer", minimum: 0, maximum: 100 },
        },
        required: ["reason", "evidence", ...Object.keys(releases), "score"],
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
export function parseAnswer(content: string, { ids, releasable }: Prompt): Answer | string {
  const { data } = answerSchema.safeParse(unwrapJson(content));
  if (!data) return "gave a malformed answer";
  if (data.evidence.some((id) => !ids.includes(id))) return "cited evidence that is not in the report";
  const storable = (text: string): string => text.slice(0, MAX_REASON).replace(/[\0\p{Cs}]/gu, "");
  const releases = data.releases.filter(({ finding }) => releasable.includes(finding)).slice(0, releasable.length);
  return {
    score: data.score,
    reason: storable(data.reason),
    evidence: [...new Set(data.evidence)],
    releases: releases.map(({ finding, quote }) => ({ finding, quote: storable(quote) })),
  };
}
