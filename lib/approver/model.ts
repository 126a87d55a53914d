import { maskText } from "@/lib/domain/secrets/mask";
import type { ModelCall } from "@/lib/domain/verdict";
import { type Answer, answerFormat, parseAnswer } from "./answer";
import { Endpoint, type Usage } from "./endpoint/endpoint";
import { ModelFault } from "./endpoint/faults";
import { endpointSettings } from "./endpoint/settings";
import type { Prompt } from "./prompt";

export interface ModelResult {
  call: ModelCall;
  /** Why there is no score. It holds none of the endpoint's own words, so the agent may read it. */
  failure: string | null;
  /** The failure was the endpoint's or the account's, and says nothing of how well the model judges. */
  isOutage: boolean;
}

const MAX_TOKEN_COUNT = 2 ** 31 - 1;

export class Model {
  readonly name: string;

  constructor(
    readonly endpoint: Endpoint,
    /** Whether it has passed the check. Until then it can raise scores, and neither lower them nor release a finding. */
    public isTrusted = false,
  ) {
    this.name = endpoint.settings.model;
  }

  withTrust(isTrusted: boolean): Model {
    return new Model(this.endpoint, isTrusted);
  }

  /** Never throws: a fault is a result without a score. */
  async ask(prompt: Prompt): Promise<ModelResult> {
    const started = performance.now();
    const usage = { inputTokens: 0, outputTokens: 0 };
    const outcome = await this.answer(prompt, usage);
    const [fault, answer] = outcome instanceof ModelFault ? [outcome, undefined] : [undefined, outcome];
    return {
      failure: fault ? `The model ${fault.message}.` : null,
      isOutage: fault !== undefined && fault.kind !== "answer",
      call: {
        model: this.name,
        promptVersion: prompt.version,
        inputTokens: Math.min(usage.inputTokens, MAX_TOKEN_COUNT),
        outputTokens: Math.min(usage.outputTokens, MAX_TOKEN_COUNT),
        latencyMs: Math.round(performance.now() - started),
        score: answer?.score ?? null,
        reason: answer ? maskText(answer.reason) : null,
        evidence: answer?.evidence ?? [],
        releases: answer?.releases ?? [],
        isTrusted: this.isTrusted,
        error: this.endpoint.presentable(fault?.words ?? "") || undefined,
      },
    };
  }

  private async answer(prompt: Prompt, usage: Usage): Promise<Answer | ModelFault> {
    try {
      const text = await this.endpoint.complete({ ...prompt, format: answerFormat(prompt) }, usage);
      if (text.trim() === "") return new ModelFault("gave an empty answer", "answer");
      const answer = parseAnswer(text, prompt);
      return typeof answer === "string" ? new ModelFault(answer, "answer", text) : answer;
    } catch (error) {
      return error instanceof ModelFault ? error : new ModelFault("gave a malformed answer", "answer");
    }
  }
}

/** Null without `CAPER_MODEL`, and then no model is ever contacted. */
export function modelFromEnv(env: Record<string, string | undefined>): Model | null {
  const settings = endpointSettings(env);
  return settings && new Model(new Endpoint(settings));
}
