import { setTimeout as sleep } from "node:timers/promises";
import { errorCode, messageOf } from "@/lib/domain/common/errors";
import { MASK, maskText } from "@/lib/domain/secrets/mask";
import { routedFetch } from "@/lib/machine/proxy/fetch";
import { type Completion, readCompletion } from "./completion";
import { faultOf, ModelFault } from "./faults";

export interface EndpointSettings {
  model: string;
  /** Without a final slash. */
  baseUrl: string;
  apiKey: string | undefined;
  headers: Record<string, string>;
  /** For a whole call, with its retries. */
  deadlineMs: number;
}

export interface Question {
  system: string;
  user: string;
  /** The `response_format` for an endpoint that takes a JSON schema. */
  format: object;
}

/** What a call has cost so far. */
export interface Usage {
  inputTokens: number;
  outputTokens: number;
}

const MAX_RETRIES = 2;
const BACKOFF_MS = 250;
const MAX_RESPONSE_MIB = 1;
const MAX_WORDS_READ = 8000;
const MAX_WORDS_SHOWN = 500;

/** Reasoning counts as output. The room starts smaller because providers charge all of it against rate limits. */
const USUAL_ROOM = 4096;
const MOST_ROOM = 16_384;

/** What endpoints accept differs, so each refused request is followed by a plainer one. */
const DIALECTS = [
  { format: "json_schema", tuned: true },
  // OpenAI's reasoning models refuse a temperature and `max_tokens`.
  { format: "json_schema", tuned: false },
  { format: "json_object", tuned: true },
  { format: "text", tuned: false },
] as const;

interface Manner {
  dialect: number;
  room: number;
}

/** Stops reading, and closes the connection, once the limit is passed. */
async function readBounded({ body }: Response): Promise<{ text: string; isWhole: boolean }> {
  const chunks: Uint8Array[] = [];
  let left = MAX_RESPONSE_MIB * 2 ** 20;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    left -= chunk.length;
    if (left < 0) break;
  }
  return { text: new TextDecoder().decode(Buffer.concat(chunks)), isWhole: left >= 0 };
}

/** One model at an OpenAI-compatible server. */
export class Endpoint {
  /** What last gave an answer, and so is tried first. */
  private manner: Manner = { dialect: 0, room: USUAL_ROOM };

  constructor(readonly settings: EndpointSettings) {}

  /** The text of the model's answer. Throws only a `ModelFault`. */
  async complete(question: Question, usage: Usage): Promise<string> {
    const { deadlineMs } = this.settings;
    const signal = AbortSignal.timeout(deadlineMs);
    const deadline = performance.now() + deadlineMs;
    let { dialect, room } = this.manner;
    for (let retries = 0; ; ) {
      const result = await this.post(this.request(question, { dialect, room }), signal);
      if (!(result instanceof ModelFault)) {
        usage.inputTokens += result.inputTokens;
        usage.outputTokens += result.outputTokens;
        if (!result.fault) {
          this.manner = { dialect, room };
          return result.text;
        }
        if (!result.ranOutOfTokens || room === MOST_ROOM || !DIALECTS[dialect]?.tuned) throw result.fault;
        room = MOST_ROOM;
      } else if (result.kind === "request" && dialect + 1 < DIALECTS.length) dialect++;
      else {
        const delay = result.retryAfterMs ?? BACKOFF_MS * 2 ** retries;
        if (result.kind !== "transient" || ++retries > MAX_RETRIES || performance.now() + delay >= deadline)
          throw result;
        await sleep(delay);
      }
    }
  }

  /** The endpoint's words as a reviewer may see them: on one short line, without the key or any other secret. */
  presentable(words: string): string {
    const { apiKey } = this.settings;
    // Local servers take placeholders such as "x" or "none", which are in many an innocent word.
    const keyless = apiKey && apiKey.length >= 8 ? words.replaceAll(apiKey, MASK) : words;
    const line = maskText(keyless.slice(0, MAX_WORDS_READ))
      .replace(/[\s\p{C}]+/gu, " ")
      .trim();
    const characters = [...line];
    return characters.length > MAX_WORDS_SHOWN ? `${characters.slice(0, MAX_WORDS_SHOWN).join("")}…` : line;
  }

  private async post(request: object, signal: AbortSignal): Promise<Completion | ModelFault> {
    const { baseUrl, apiKey, headers, deadlineMs } = this.settings;
    try {
      const response = await routedFetch(`${baseUrl}/chat/completions`, {
        method: "POST",
        body: JSON.stringify(request),
        signal,
        headers: {
          ...headers,
          accept: "application/json",
          "content-type": "application/json",
          // Local servers need no key, but some insist on the header.
          authorization: `Bearer ${apiKey ?? "none"}`,
        },
      });
      const { text, isWhole } = await readBounded(response);
      if (!response.ok) return faultOf(response.status, text, response.headers.get("retry-after"));
      if (!isWhole) return new ModelFault(`gave an answer of more than ${MAX_RESPONSE_MIB} MiB`, "answer");
      return readCompletion(response.status, text);
    } catch (error) {
      if (error instanceof ModelFault) return error;
      if (signal.aborted)
        return new ModelFault(`timed out after ${deadlineMs / 1000} s; CAPER_MODEL_TIMEOUT sets that limit`, "lasting");
      // A name with several addresses fails with a code and no message.
      const cause = messageOf(error) || errorCode(error);
      return new ModelFault("could not be reached; check OPENAI_BASE_URL", "transient", cause);
    }
  }

  private request({ system, user, format: schema }: Question, { dialect, room }: Manner): object {
    const { format, tuned } = DIALECTS[dialect] ?? DIALECTS[0];
    return {
      model: this.settings.model,
      messages: [
        { role: "system", content: system },
        { role: "user", content: user },
      ],
      ...(tuned && { temperature: 0, max_tokens: room }),
      ...(format === "json_schema" && { response_format: schema }),
      ...(format === "json_object" && { response_format: { type: format } }),
    };
  }
}
