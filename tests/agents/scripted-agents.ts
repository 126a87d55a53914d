import { type Model, type ModelReply, type ModelRequest, startModel } from "../support/model";

/** One model API, as far as a scripted conversation needs it. */
interface Dialect {
  /** The tool results in a request, as text. */
  results(body: Record<string, unknown>): string[];
  call(tool: string, input: ToolInput, id: string, request: ModelRequest): ModelReply;
  say(text: string, request: ModelRequest): ModelReply;
}

type ToolInput = object | string;
export type ScriptedCall = [tool: string, input: ToolInput];
type Item = Record<string, unknown>;

function items(value: unknown): Item[] {
  return Array.isArray(value) ? value : [];
}

function events(...list: Item[]): ModelReply {
  const body = list
    .map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`)
    .join("");
  return { status: 200, headers: { "content-type": "text/event-stream" }, body };
}

function chunks(delta: Item, finish_reason: string): ModelReply {
  const chunk = { id: "completion", object: "chat.completion.chunk", created: 0, model: "stand-in" };
  return events(
    { ...chunk, choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
    { ...chunk, choices: [{ index: 0, delta: {}, finish_reason }] },
  );
}

function response(item: Item, { body }: ModelRequest): ModelReply {
  const whole = {
    id: "response",
    object: "response",
    status: "completed",
    output: [item],
    usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 },
  };
  if (!body.stream) return { status: 200, body: whole };
  return events({ type: "response.output_item.done", item }, { type: "response.completed", response: whole });
}

function callItem(name: string, input: ToolInput): Item {
  if (typeof input === "string") return { type: "custom_tool_call", name, input };
  if (name === "shell") return { type: "shell_call", action: input };
  if (name === "apply_patch") return { type: "apply_patch_call", operation: input };
  const [, namespace, inner = name] = /^(mcp__\w+?)__(.+)$/.exec(name) ?? [];
  return { type: "function_call", namespace, name: inner, arguments: JSON.stringify(input) };
}

function message(block: Item, delta: Item, stop_reason: string): ModelReply {
  const usage = { input_tokens: 1, output_tokens: 1 };
  return events(
    {
      type: "message_start",
      message: { id: `message_${block.id}`, type: "message", role: "assistant", model: "stand-in", content: [], usage },
    },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason }, usage },
    { type: "message_stop" },
  );
}

function candidate(part: Item, { path }: ModelRequest): ModelReply {
  const body = { candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] };
  return path.includes("stream") ? events(body) : { status: 200, body };
}

const DIALECTS = {
  chat: {
    results: (body) =>
      items(body.messages)
        .filter(({ role }) => role === "tool")
        .map(({ content }) => JSON.stringify(content)),
    call(name, input, id, { body }) {
      if (!body.stream) return { toolCall: { name, arguments: input } };
      const call = { index: 0, id, type: "function", function: { name, arguments: JSON.stringify(input) } };
      return chunks({ tool_calls: [call] }, "tool_calls");
    },
    say: (content, { body }) => (body.stream ? chunks({ content }, "stop") : { content }),
  },
  responses: {
    results: (body) =>
      items(body.input)
        .filter(({ type }) => /call_output$/.test(String(type)))
        .map(({ output }) => JSON.stringify(output)),
    call(name, input, id, request) {
      return response({ ...callItem(name, input), id, call_id: id, status: "completed" }, request);
    },
    say: (text, request) =>
      response(
        {
          type: "message",
          id: "message",
          role: "assistant",
          status: "completed",
          content: [{ type: "output_text", text, annotations: [] }],
        },
        request,
      ),
  },
  anthropic: {
    results: (body) =>
      items(body.messages)
        .flatMap(({ content }) => items(content))
        .filter(({ type }) => type === "tool_result")
        .map(({ content }) => JSON.stringify(content)),
    call: (name, input, id) =>
      message(
        { type: "tool_use", id, name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(input) },
        "tool_use",
      ),
    say: (text) => message({ type: "text", text: "" }, { type: "text_delta", text }, "end_turn"),
  },
  gemini: {
    results: (body) =>
      items(body.contents)
        .flatMap(({ parts }) => items(parts))
        .filter((part) => part.functionResponse)
        .map((part) => JSON.stringify(part)),
    call: (name, args, id, request) => candidate({ functionCall: { id, name, args } }, request),
    say: (text, request) => candidate({ text }, request),
  },
} satisfies Record<string, Dialect>;

export type DialectName = keyof typeof DIALECTS;
export const LAST_WORDS = "All done.";

/** A model that calls these tools in order and then finishes. `results` is what the agent showed it. */
export async function startScriptedAgent(
  name: DialectName,
  calls: (ScriptedCall | ((results: string[]) => ScriptedCall))[],
): Promise<Model & { results(): string[] }> {
  const dialect: Dialect = DIALECTS[name];
  let results: string[] = [];
  const model = await startModel((request) => {
    // Agents also ask for titles and summaries, without tools.
    if (items(request.body.tools).length === 0) return dialect.say("A title", request);
    results = dialect.results(request.body);
    const step = calls[results.length];
    const next = typeof step === "function" ? step(results) : step;
    return next ? dialect.call(...next, `call_${results.length}`, request) : dialect.say(LAST_WORDS, request);
  });
  return { ...model, results: () => results };
}
