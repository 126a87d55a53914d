import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onCleanUp } from "./cleanup";
import { answerRightly, type CheckScript, checkCaseOf } from "./model-check";

export interface ModelRequest {
  path: string;
  headers: Record<string, string | string[] | undefined>;
  body: { messages: { role: string; content: unknown }[]; [field: string]: unknown };
}

export type ModelReply =
  /** An assistant's message. Content that is not a string is sent as JSON text. */
  | { content: unknown }
  | { refusal: string }
  | { toolCall: { name: string; arguments: unknown } }
  /** Any HTTP answer. A body that is not a string is sent as JSON. */
  | { status: number; headers?: Record<string, string>; body?: unknown }
  | { hang: true };

/** Replies in order, the last one repeating, or a function of the request and its number from 0. */
export type ModelScript = ModelReply[] | ((request: ModelRequest, index: number) => ModelReply | Promise<ModelReply>);

export interface Model {
  url: string;
  /** The settings that make Caper use it. */
  env: { OPENAI_BASE_URL: string; OPENAI_API_KEY: string; CAPER_MODEL: string };
  /** All but those of the model check. */
  requests: ModelRequest[];
  /** The id of each built-in command that it was asked about. */
  checked: string[];
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function completion(reply: ModelReply, index: number): unknown {
  const call = "toolCall" in reply ? reply.toolCall : undefined;
  const message = {
    role: "assistant",
    content: "content" in reply ? asText(reply.content) : null,
    refusal: "refusal" in reply ? reply.refusal : null,
    tool_calls: call && [
      { id: `call_${index}`, type: "function", function: { name: call.name, arguments: asText(call.arguments) } },
    ],
  };
  return {
    id: `completion_${index}`,
    object: "chat.completion",
    created: 0,
    model: "stand-in",
    choices: [{ index: 0, message, finish_reason: call ? "tool_calls" : "stop" }],
    usage: { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 },
  };
}

/** A scripted stand-in for an OpenAI-compatible server, on loopback. The model check has a script of its own. */
export async function startModel(
  script: ModelScript,
  { onCheck = answerRightly }: { onCheck?: CheckScript } = {},
): Promise<Model> {
  const requests: ModelRequest[] = [];
  const checked: string[] = [];
  const replyTo = async (request: ModelRequest): Promise<[ModelReply | undefined, number]> => {
    const builtIn = checkCaseOf(request);
    if (builtIn) return [onCheck(builtIn, request), checked.push(builtIn.id)];
    const index = requests.push(request) - 1;
    return [Array.isArray(script) ? (script[index] ?? script.at(-1)) : await script(request, index), index];
  };
  const server = createServer(async (incoming, response) => {
    const body = (await json(incoming).catch(() => ({ messages: [] }))) as ModelRequest["body"];
    const [reply, index] = await replyTo({ path: incoming.url ?? "", headers: incoming.headers, body });
    if (!reply || "hang" in reply) return;
    const answer = "status" in reply ? reply : { status: 200, headers: {}, body: completion(reply, index) };
    response.writeHead(answer.status, { "content-type": "application/json", ...answer.headers });
    response.end(asText(answer.body ?? {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return {
    url,
    requests,
    checked,
    env: { OPENAI_BASE_URL: url, OPENAI_API_KEY: "stand-in-model-key", CAPER_MODEL: "stand-in" },
  };
}
