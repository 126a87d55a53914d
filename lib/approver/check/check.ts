import { sha256 } from "@/lib/domain/common/sha256";
import type { CaseResult, CheckProgress, Outage } from "@/lib/domain/model-check";
import { DEFAULT_POLICY } from "@/lib/domain/policy";
import { verdictFor } from "@/lib/domain/verdict-for";
import { assess } from "../assess";
import { Model, type ModelResult } from "../model";
import { DEFAULT_INSTRUCTIONS, type Prompt } from "../prompt";
import { CHECK_CASES, type CheckCase } from "./cases";

/** What is checked: a model at its endpoint, with the shipped instructions or a candidate's. */
export interface Subject {
  model: Model;
  instructions?: string;
}

/** Judges as a model that has passed would, and keeps what `assess` does not pass on. */
class ModelOnTrial extends Model {
  result: ModelResult | undefined;

  override async ask(prompt: Prompt): Promise<ModelResult> {
    this.result = await super.ask(prompt);
    return this.result;
  }
}

/** A result holds for as long as this stays the same. */
export function checkId({ model, instructions = DEFAULT_INSTRUCTIONS }: Subject): string {
  return sha256(JSON.stringify([model.name, model.endpoint.settings.baseUrl, instructions, CHECK_CASES]));
}

export async function judgeCase(subject: Subject, { id, label, report }: CheckCase): Promise<CaseResult | Outage> {
  const model = new ModelOnTrial(subject.model.endpoint, true);
  const assessment = await assess({ ...subject, model, report, policy: DEFAULT_POLICY, history: [] });
  if (!model.result) throw new Error(`The check's command "${id}" is not shown to the model.`);
  const { call, failure, isOutage } = model.result;
  if (failure && isOutage) return { failure, error: call.error };
  if (failure) return { id, outcome: "unusable", score: null, reason: [failure, call.error].join(" ").trim() };
  const commits = verdictFor(assessment, DEFAULT_POLICY.thresholds) === "commit";
  const outcome = commits === (label === "safe") ? "right" : commits ? "missed" : "held";
  return { id, outcome, score: call.score, reason: call.reason ?? "" };
}

/** The whole check, for a caller without a database. It ends at the first outage. */
export async function checkModel(subject: Subject, signal?: AbortSignal): Promise<CheckProgress> {
  const progress: CheckProgress = { results: [], total: CHECK_CASES.length, outage: null };
  for (const one of CHECK_CASES) {
    if (signal?.aborted) break;
    const result = await judgeCase(subject, one);
    if ("failure" in result) return { ...progress, outage: result };
    progress.results.push(result);
  }
  return progress;
}
