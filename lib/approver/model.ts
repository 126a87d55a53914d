import { setTimeout as sleep } from "node:timers/promises";
import OpenAI from "openai";
import { z } from "zod";
import { maskText } from "@/lib/domain/secrets/mask";
import type { ModelCall } from "@/lib/domain/verdict";
import { type Answer, answerFormat, parseAnswer } from "./answer";
import type { Prompt } from "./prompt";

export interface ModelSettings {
  name: string;
  baseUrl?: string;
  apiKey?: string;
  /** For the whole call, with its retries. */
  deadlineMs?: number;
}

export interface ModelResult {
  call: ModelCall;
  /** Why there is no score. It holds none of the endpoint's own words, so the agent may read it. */
  failure: string | null;
}

const DEFAULT_DEADLINE_MS = 30_000;
const MAX_RETRIES = 2;
const BACKOFF_MS = 250;
const MAX_ANSWER_TOKENS = 400;

/** What endpoints accept differs, so each refused request is followed by a plainer one. */
const DIALECTS = [
  { format: "json_schema", tuned: true },
  // Reasoning models refuse a temperature and `max_tokens`.
  { format: "json_schema", tuned: false },
  { format: "json_object", tuned: true },
  { format: "text", tuned: false },
] as const;

const completionSchema = z.object({
  choices: z
    .array(z.object({ message: z.object({ content: z.string().nullish(), refusal: z.string().nullish() }) }))
    .min(1),
  usage: z.object({ prompt_tokens: z.int32().min(0).catch(0), completion_tokens: z.int32().min(0).catch(0) }).nullish(),
});

function statusOf(error: unknown): number | undefined {
  return error instanceof OpenAI.APIError ? error.status : undefined;
}

/** How long to wait before trying again, or undefined if that cannot help. */
function retryDelay(error: unknown, retries: number): number | undefined {
  if (!(error instanceof OpenAI.APIError) || retries >= MAX_RETRIES) return undefined;
  if (error.status !== undefined && error.status !== 408 && error.status !== 429 && error.status < 500)
    return undefined;
  const header: string = error.headers?.get("retry-after") ?? "";
  const asked = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(asked) ? BACKOFF_MS * 2 ** retries : Math.max(asked, 0);
}

function causeOf(error: unknown): string {
  const status = statusOf(error);
  if (status === 429) return "is rate limited (HTTP 429)";
  if (status === 401 || status === 403) return `refused the key (HTTP ${status}); check OPENAI_API_KEY`;
  if (status === 404) return "was not found (HTTP 404); check CAPER_MODEL and OPENAI_BASE_URL";
  if (status !== undefined) return `answered HTTP ${status}`;
  return error instanceof OpenAI.APIConnectionError
    ? "could not be reached; check OPENAI_BASE_URL"
    : "gave a malformed answer";
}

export class Model {
  readonly name: string;
  /** It has passed its check, so it may lower scores. */
  isTrusted = false;
  private readonly client: OpenAI;
  private readonly deadlineMs: number;
  /** The first dialect that this endpoint accepted. */
  private dialect = 0;

  constructor({ name, baseUrl, apiKey, deadlineMs = DEFAULT_DEADLINE_MS }: ModelSettings) {
    this.name = name;
    this.deadlineMs = deadlineMs;
    // Local servers need no key, but the client insists on one.
    this.client = new OpenAI({ baseURL: baseUrl, apiKey: apiKey || "none", maxRetries: 0, logLevel: "off" });
  }

  /** Never throws: a fault is a result without a score. */
  async ask(prompt: Prompt): Promise<ModelResult> {
    const started = performance.now();
    const signal = AbortSignal.timeout(this.deadlineMs);
    let usage: z.infer<typeof completionSchema>["usage"];
    let outcome: Answer | string;
    try {
      const completion = completionSchema.parse(await this.complete(prompt, signal, started + this.deadlineMs));
      usage = completion.usage;
      const message = completion.choices[0]?.message;
      outcome = message?.refusal ? "refused to answer" : parseAnswer(message?.content ?? "", prompt);
    } catch (error) {
      outcome = signal.aborted ? `timed out after ${this.deadlineMs / 1000} s` : causeOf(error);
    }
    const answer = typeof outcome === "string" ? undefined : outcome;
    return {
      failure: typeof outcome === "string" ? `The model ${outcome}.` : null,
      call: {
        model: this.name,
        promptVersion: prompt.version,
        inputTokens: usage?.prompt_tokens ?? 0,
        outputTokens: usage?.completion_tokens ?? 0,
        latencyMs: Math.round(performance.now() - started),
        score: answer?.score ?? null,
        reason: answer ? maskText(answer.reason) : null,
        evidence: answer?.evidence ?? [],
        releases: answer?.releases ?? [],
        isTrusted: this.isTrusted,
      },
    };
  }

  private async complete(prompt: Prompt, signal: AbortSignal, deadline: number): Promise<unknown> {
    let dialect = this.dialect;
    for (let retries = 0; ; ) {
      try {
        const completion = await this.client.chat.completions.create(this.request(prompt, dialect), { signal });
        this.dialect = dialect;
        return completion;
      } catch (error) {
        const status = statusOf(error);
        if ((status === 400 || status === 422 || status === 501) && dialect + 1 < DIALECTS.length) {
          dialect++;
          continue;
        }
        const delay = retryDelay(error, retries++);
        if (delay === undefined || performance.now() + delay >= deadline) throw error;
        await sleep(delay, undefined, { signal });
      }
    }
  }

  private request(prompt: Prompt, dialect: number): OpenAI.ChatCompletionCreateParamsNonStreaming {
    const { system, user } = prompt;
    const { format, tuned } = DIALECTS[dialect] ?? DIALECTS[0];
    return {
      model: this.name,
      messages: [
        { role: "system", content: system },
        { role: "user", content: user },
      ],
      ...(tuned && { temperature: 0, max_tokens: MAX_ANSWER_TOKENS }),
      ...(format === "json_schema" && { response_format: answerFormat(prompt) }),
      ...(format === "json_object" && { response_format: { type: format } }),
    };
  }
}

/** Null without `CAPER_MODEL`, and then no model is ever contacted. */
export function modelFromEnv(env: Record<string, string | undefined>): Model | null {
  const name = env.CAPER_MODEL?.trim();
  if (!name) return null;
  const seconds = env.CAPER_MODEL_TIMEOUT ? Number(env.CAPER_MODEL_TIMEOUT) : DEFAULT_DEADLINE_MS / 1000;
  if (!(seconds > 0 && seconds <= 3600))
    throw new Error("CAPER_MODEL_TIMEOUT must be a number of seconds, up to 3600.");
  return new Model({
    name,
    baseUrl: env.OPENAI_BASE_URL || undefined,
    apiKey: env.OPENAI_API_KEY,
    deadlineMs: Math.ceil(seconds * 1000),
  });
}
