import type { Answer, LabelSource } from "../tuning/cells";
import type { Verdict } from "../verdict";
import type { Duration } from "./durations";

export interface Day {
  day: string;
  verdicts: Record<Verdict, number>;
  /** How long holds waited for a person. */
  waits: Duration[];
  latencies: Duration[];
}

export interface Answers {
  verdict: Verdict;
  answer: Answer;
  source: LabelSource;
  count: number;
}

/** US dollars for a million tokens. */
export interface Price {
  input: number;
  output: number;
}

export interface ModelUse {
  model: string;
  calls: number;
  failures: number;
  inputTokens: number;
  outputTokens: number;
  price: Price | null;
}

export interface Overview {
  days: Day[];
  /** False where there are so many that they are read from buckets. */
  isExact: Record<"waits" | "latencies", boolean>;
  answers: Answers[];
  /** The most frequent first. */
  findings: { rule: string; title: string; count: number }[];
  models: ModelUse[];
}

export function costOf({ price, inputTokens, outputTokens }: ModelUse): number | null {
  return price && (inputTokens * price.input + outputTokens * price.output) / 1e6;
}

export function countAnswers(answers: Answers[], matches: (one: Answers) => boolean): number {
  return answers.filter(matches).reduce((sum, { count }) => sum + count, 0);
}
