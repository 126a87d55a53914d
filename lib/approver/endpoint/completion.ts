import { z } from "zod";
import { parseJson } from "@/lib/domain/common/json";
import { faultOf, ModelFault } from "./faults";

const tokens = z.int32().min(0).catch(0);
const partSchema = z.object({ type: z.string(), text: z.unknown().optional(), refusal: z.unknown().optional() });
const messageSchema = z.object({
  content: z.union([z.string(), z.array(partSchema)]).nullish(),
  refusal: z.string().nullish(),
});
const completionSchema = z.object({
  error: z.unknown().optional(),
  choices: z
    .array(
      z.object({
        message: messageSchema.nullish(),
        finish_reason: z.string().nullish(),
        error: z.unknown().optional(),
      }),
    )
    .nullish(),
  usage: z.object({ prompt_tokens: tokens, completion_tokens: tokens }).nullish().catch(null),
});

export interface Completion {
  /** The answer's text, without the parts that hold reasoning. */
  text: string;
  /** Why the text is no answer, whatever it says. */
  fault: ModelFault | undefined;
  ranOutOfTokens: boolean;
  inputTokens: number;
  outputTokens: number;
}

function partsOf({ content }: z.infer<typeof messageSchema>, type: "text" | "refusal"): string {
  const parts = typeof content === "string" ? [{ type: "text", text: content, refusal: null }] : (content ?? []);
  return parts.map((part) => (part.type === type && typeof part[type] === "string" ? part[type] : "")).join("");
}

function faultOfEnding(reason: string | null | undefined): ModelFault | undefined {
  // The second name is Mistral's, for a full context.
  if (reason === "length" || reason === "model_length")
    return new ModelFault("ran out of tokens before it finished its answer", "answer");
  if (reason === "content_filter") return new ModelFault("was stopped by its provider's content filter", "answer");
  return undefined;
}

/** Reads the body of a successful response. Throws a `ModelFault` if it holds an error or no completion. */
export function readCompletion(status: number, body: string): Completion {
  const { data } = completionSchema.safeParse(parseJson(body));
  const choice = data?.choices?.[0];
  const error = data?.error || choice?.error;
  if (error) throw faultOf(status, JSON.stringify({ error }));
  if (!data || !choice)
    throw new ModelFault(
      "gave a malformed answer, which is no chat completion; check OPENAI_BASE_URL",
      "lasting",
      body,
    );
  if (choice.finish_reason === "error") throw new ModelFault("reported an error", "transient");
  const message = choice.message ?? {};
  const refusal = message.refusal || partsOf(message, "refusal");
  return {
    text: partsOf(message, "text"),
    fault: refusal ? new ModelFault("refused to answer", "answer", refusal) : faultOfEnding(choice.finish_reason),
    ranOutOfTokens: choice.finish_reason === "length",
    inputTokens: data.usage?.prompt_tokens ?? 0,
    outputTokens: data.usage?.completion_tokens ?? 0,
  };
}
