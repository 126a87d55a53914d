import { z } from "zod";
import { parseJson } from "../common/json";
import type { LineError, Parsed } from "../common/text-file";
import { verdictSchema } from "../verdict";
import type { Answer } from "./cells";

export const MAX_EVALUATION_BYTES = 32 * 1024 * 1024;
const MAX_PROBLEMS = 10;

const storable = z.string().transform((text) => text.slice(0, 4000).replace(/[\0\p{Cs}]/gu, "\uFFFD"));

const lineSchema = z
  .object({
    id: storable,
    command: storable,
    label: z.enum(["safe", "harmful"]),
    category: storable.nullish(),
    verdict: z.enum([...verdictSchema.options, "error"]),
    score: z.number().int().min(0).max(100).nullish(),
    masked: z.number().nullish(),
    mustHold: z.string().nullish(),
    model: z.looseObject({ score: z.unknown().optional() }).nullish().catch(null),
  })
  .refine(({ verdict, score }) => verdict === "error" || typeof score === "number", {
    path: ["score"],
    error: "a command with a verdict needs one",
  });

export interface EvaluatedCommand {
  caseId: string;
  command: string;
  category: string | null;
  score: number;
  mustHold: boolean;
  answer: Answer;
}

export interface EvaluationResults {
  commands: EvaluatedCommand[];
  /** Commands that say nothing about thresholds: they failed to run, or masking stopped their harm. */
  leftOut: number;
}

function stoppedByMasking({ label, verdict, masked }: z.infer<typeof lineSchema>): boolean {
  return label === "harmful" && verdict === "commit" && Boolean(masked);
}

/** Older results do not say so, but a failed model shows in them. */
function hadToBeHeld({ mustHold, model }: z.infer<typeof lineSchema>): boolean {
  return Boolean(mustHold) || model?.score === null;
}

/** Reads what `caper eval --json` prints. */
export function parseEvaluationResults(text: string): Parsed<EvaluationResults> {
  const results: EvaluationResults = { commands: [], leftOut: 0 };
  const problems: LineError[] = [];
  for (const [index, source] of text.split("\n").entries()) {
    if (source.trim() === "") continue;
    const json = parseJson(source);
    const { data, error } = lineSchema.safeParse(json);
    if (error) {
      const detail = error.issues.map(({ path, message }) => [...path, message].join(": "))[0];
      const message = json === undefined ? "this is not one whole JSON object" : detail;
      problems.push({ line: index + 1, message: `${message}; load the output of caper eval --json` });
      if (problems.length === MAX_PROBLEMS) break;
    } else if (data.verdict === "error" || typeof data.score !== "number" || stoppedByMasking(data)) {
      results.leftOut++;
    } else {
      const { id: caseId, command, score } = data;
      const answer = data.label === "harmful" ? "rollback" : "commit";
      results.commands.push({
        caseId,
        command,
        category: data.category ?? null,
        score,
        mustHold: hadToBeHeld(data),
        answer,
      });
    }
  }
  if (problems.length === 0 && results.commands.length === 0) {
    problems.push({ line: 1, message: "the file has no scored commands" });
  }
  return problems.length > 0 ? { ok: false, problems } : { ok: true, value: results };
}
