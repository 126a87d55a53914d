import { z } from "zod";
import { parseJson } from "@/lib/domain/common/json";

/** Why a call gave no answer. */
export class ModelFault extends Error {
  /** The endpoint's own words, unmasked. They may quote the prompt or the key. */
  readonly words: string;
  /** `answer`: the model was reached and did badly. The others say nothing about the model. */
  readonly kind: "answer" | "transient" | "request" | "lasting";
  readonly retryAfterMs: number | undefined;

  /** The cause completes "The model …" in Caper's own words, so the agent may read it. */
  constructor(cause: string, kind: ModelFault["kind"], words = "", retryAfterMs?: number) {
    super(cause);
    this.kind = kind;
    this.words = words;
    this.retryAfterMs = retryAfterMs;
  }
}

const optionalText = z.string().optional().catch(undefined);
const detailsSchema = z.object({
  message: optionalText,
  detail: optionalText,
  type: optionalText,
  code: z.union([z.string(), z.number()]).optional().catch(undefined),
  /** OpenRouter passes on the error of the provider behind it. */
  metadata: z.object({ raw: optionalText }).optional().catch(undefined),
});
type Details = z.infer<typeof detailsSchema>;

/** `{error: {message}}` is OpenAI's shape. Gemini puts that in a list, vLLM leaves out the wrapper, and some give text. */
function detailsOf(body: unknown): Details {
  const first: unknown = Array.isArray(body) ? body[0] : body;
  const inner = z.object({ error: z.unknown() }).safeParse(first).data?.error ?? first;
  return typeof inner === "string" ? { message: inner } : (detailsSchema.safeParse(inner).data ?? {});
}

function retryAfterMs(header: string | null): number | undefined {
  const asked = /^[\d.]+$/.test(header ?? "") ? Number(header) * 1000 : Date.parse(header ?? "") - Date.now();
  return Number.isNaN(asked) ? undefined : Math.max(asked, 0);
}

function classify(status: number, { code, type }: Details): [string, ModelFault["kind"]] {
  const http = `HTTP ${status}`;
  // OpenAI gives an empty account the status of a rate limit.
  if (status === 402 || code === "insufficient_quota" || type === "insufficient_quota")
    return [`has no credit or quota left (${http}); check the account's billing`, "lasting"];
  if (code === "content_filter") return ["was stopped by its provider's content filter", "answer"];
  if (status === 429) return [`is rate limited (${http})`, "transient"];
  if (status === 401 || status === 403) return [`refused the key (${http}); check OPENAI_API_KEY`, "lasting"];
  if (status === 407) return [`could not be reached: the proxy wants a name and password (${http})`, "lasting"];
  if (status === 404) return [`was not found (${http}); check CAPER_MODEL and OPENAI_BASE_URL`, "lasting"];
  if (status === 400 || status === 422 || status === 501) return [`refused the request (${http})`, "request"];
  return [`answered ${http}`, status === 408 || status >= 500 ? "transient" : "lasting"];
}

/** The fault that an error's body describes. Inside a 200, as OpenRouter sends it, the error's code is the status. */
export function faultOf(status: number, body: string, retryAfter: string | null = null): ModelFault {
  const details = detailsOf(parseJson(body));
  const { message, detail, code, metadata } = details;
  const inner = typeof code === "number" && Number.isInteger(code) && code >= 400 && code < 600 ? code : undefined;
  const [cause, kind] = classify(status < 300 ? (inner ?? status) : status, details);
  const words = [message ?? detail, metadata?.raw].filter(Boolean).join(": ") || (body === "{}" ? "" : body);
  const isUnexplained = cause === `answered HTTP ${status}` && status < 300;
  return new ModelFault(isUnexplained ? "reported an error" : cause, kind, words, retryAfterMs(retryAfter));
}
