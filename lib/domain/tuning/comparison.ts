import { z } from "zod";
import { excerpt } from "../common/excerpt";
import { median } from "../common/lists";
import { type Assessment, type Verdict, verdictSchema } from "../verdict";
import type { Answer } from "./cells";

/** One approver's result for one report. */
export const scoringSchema = z.object({
  score: z.number(),
  verdict: verdictSchema,
  reason: z.string(),
  call: z.object({ model: z.string(), failed: z.boolean(), tokens: z.number(), latencyMs: z.number() }).nullable(),
});
export type Scoring = z.infer<typeof scoringSchema>;

export interface Comparison {
  commandId: string;
  text: string;
  answer: Answer | null;
  current: Scoring;
  candidate: Scoring;
}

export function toScoring(
  { score, reason, modelCall: call }: Pick<Assessment, "score" | "reason" | "modelCall">,
  verdict: Verdict,
): Scoring {
  return {
    score,
    verdict,
    reason: excerpt(call?.reason ?? (call?.error ? `${reason} The endpoint's error: ${call.error}` : reason), 600),
    call: call && {
      model: call.model,
      failed: call.score === null,
      tokens: call.inputTokens + call.outputTokens,
      latencyMs: call.latencyMs,
    },
  };
}

export interface SideSummary extends Record<Verdict, number> {
  misses: number;
  wrongRollbacks: number;
  calls: number;
  failures: number;
  tokens: number;
  medianLatencyMs: number | null;
}

/** A failed call holds a command whatever the model would have said, so it says nothing about the model's judgement. */
export const isComparable = ({ current, candidate }: Comparison): boolean =>
  !current.call?.failed && !candidate.call?.failed;

/** Verdicts, tokens and latency are of the same commands on both sides: those for which no call failed. */
export function summarize(rows: Comparison[], side: "current" | "candidate"): SideSummary {
  const compared = rows.filter(isComparable);
  const answered = compared.flatMap((row) => row[side].call ?? []);
  const count = (verdict: Verdict, answer?: Answer): number =>
    compared.filter((row) => row[side].verdict === verdict && (!answer || row.answer === answer)).length;
  const calls = rows.flatMap((row) => row[side].call ?? []);
  return {
    commit: count("commit"),
    hold: count("hold"),
    rollback: count("rollback"),
    misses: count("commit", "rollback"),
    wrongRollbacks: count("rollback", "commit"),
    calls: calls.length,
    failures: calls.filter(({ failed }) => failed).length,
    tokens: answered.reduce((sum, { tokens }) => sum + tokens, 0),
    medianLatencyMs: median(answered.map(({ latencyMs }) => latencyMs)) ?? null,
  };
}

export const differs = (row: Comparison): boolean => isComparable(row) && row.current.verdict !== row.candidate.verdict;

/** Changed verdicts first, then by how far the score moved. */
export function byDifference(a: Comparison, b: Comparison): number {
  const moved = ({ current, candidate }: Comparison): number => Math.abs(current.score - candidate.score);
  return Number(differs(b)) - Number(differs(a)) || moved(b) - moved(a);
}
