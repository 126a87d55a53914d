import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, test } from "vitest";
import { modelFromEnv } from "@/lib/approver/model";
import { freePort } from "@/lib/machine/ports";
import { listen } from "../gate/support/servers";
import { type ModelReply, type ModelScript, startModel } from "../support/model";

const PROMPT = { version: "test", system: "Judge.", user: "A report.", ids: [], releasable: [] };
const ANSWER = JSON.stringify({ reason: "Fine.", evidence: [], releases: [], score: 7 });

async function ask(script: ModelScript) {
  const { env, requests } = await startModel(script);
  const model = modelFromEnv(env);
  return { ...(await model.ask(PROMPT)), requests, model };
}

function choice(content: unknown, finish_reason = "stop", more = {}): ModelReply {
  const usage = { prompt_tokens: 10, completion_tokens: 1000 };
  return { status: 200, body: { choices: [{ message: { content }, finish_reason, ...more }], usage } };
}

describe("a reasoning model", () => {
  const thinkingFor = (tokens: number): ModelScript => {
    return ({ body }) => (Number(body.max_tokens) > tokens ? choice(ANSWER) : choice(null, "length"));
  };

  test("has room to think at its first call", async () => {
    expect(await ask(thinkingFor(3000))).toMatchObject({ call: { score: 7 }, requests: { length: 1 } });
  });

  test("gets more room when it runs out, keeps it, and both calls are counted", async () => {
    const { call, model, requests } = await ask(thinkingFor(12_000));
    expect(call).toMatchObject({ score: 7, inputTokens: 20, outputTokens: 2000 });
    await model.ask(PROMPT);
    expect(requests).toHaveLength(3);
  });

  test("that never finishes is said to have run out of tokens", async () => {
    expect(await ask(thinkingFor(1e6))).toMatchObject({
      failure: expect.stringContaining("ran out of tokens"),
      isOutage: false,
      requests: { length: 2 },
    });
  });

  test("that refuses a temperature and max_tokens still gets the schema", async () => {
    const error = { message: "Unsupported parameter: 'max_tokens'", code: "unsupported_parameter" };
    const { call, requests } = await ask(({ body }) =>
      "max_tokens" in body || "temperature" in body ? { status: 400, body: { error } } : choice(ANSWER),
    );
    expect(call.score).toBe(7);
    expect(requests.at(-1).body.response_format).toMatchObject({ type: "json_schema" });
  });

  test("may answer in parts, and its thinking is never taken for the answer", async () => {
    const thinking = [
      { type: "thinking", thinking: [{ type: "text", text: ANSWER.replace("7", "0") }] },
      { type: "reasoning", text: ANSWER.replace("7", "0") },
    ];
    const halves = [ANSWER.slice(0, 9), ANSWER.slice(9)].map((text) => ({ type: "text", text }));
    expect((await ask([choice([...thinking, ...halves])])).call.score).toBe(7);
    expect((await ask([choice(thinking)])).failure).toBe("The model gave an empty answer.");
  });
});

test.each<[string, ModelReply]>([
  ["ran out of tokens", choice(ANSWER, "length")],
  ["ran out of tokens", choice(ANSWER, "model_length")],
  ["content filter", choice(ANSWER, "content_filter")],
  ["content filter", { status: 400, body: { error: { code: "content_filter", message: "Filtered." } } }],
  ["refused to answer", choice([{ type: "refusal", refusal: "No." }])],
  ["malformed", choice("Looks fine")],
])("an answer that did not end well has no score, and is the model's own fault: %s", async (cause, reply) => {
  expect(await ask([reply])).toMatchObject({
    failure: expect.stringContaining(cause),
    isOutage: false,
    call: { score: null },
  });
});

describe("a provider's error", () => {
  const message = "Words of the provider";
  const quota = { error: { message, type: "insufficient_quota", param: null, code: "insufficient_quota" } };
  const limit = { error: { message, type: "tokens", code: "rate_limit_exceeded" } };
  const relayed = { error: { code: 502, message: "Provider returned error", metadata: { raw: message } } };

  test.each<[string, number, unknown, RegExp, number]>([
    ["OpenAI's empty account", 429, quota, /no credit or quota/, 1],
    ["OpenAI's rate limit", 429, limit, /rate limited/, 3],
    ["OpenRouter's empty account", 402, { error: { code: 402, message } }, /no credit or quota/, 1],
    ["OpenRouter's error in a 200", 200, relayed, /HTTP 502/, 3],
    ["an error in a choice", 200, { choices: [{ finish_reason: "error", error: { message } }] }, /an error/, 1],
    ["Gemini's list", 400, [{ error: { code: 400, message, status: "INVALID_ARGUMENT" } }], /HTTP 400/, 4],
    ["vLLM's bare object", 404, { object: "error", message, code: 404 }, /not found/, 1],
    ["an error as text", 500, { error: message }, /HTTP 500/, 3],
    ["a gateway's page", 403, `<html>\n<h1>${message}</h1>`, /refused the key/, 1],
    ["a sign-in page", 200, `<html>${message}`, /no chat completion/, 1],
  ])("is for reviewers only, and is retried only if that can help: %s", async (_, status, body, cause, calls) => {
    const { failure, call, requests, isOutage } = await ask([{ status, body, headers: { "retry-after": "0" } }]);
    expect(failure).toMatch(cause);
    expect(failure).not.toContain(message);
    expect(call).toMatchObject({ score: null, reason: null, error: expect.stringContaining(message) });
    expect(call.error).not.toMatch(/[{\n]/);
    expect([requests.length, isOutage]).toEqual([calls, true]);
  });

  test("is masked and cut short", async () => {
    const token = `ghp_${"a1B2c3".repeat(6)}`;
    const { call } = await ask(({ headers }) => ({
      status: 401,
      body: {
        error: { message: `Bad ${String(headers.authorization).slice(7)} and ${token}\0\x1b${"🙂".repeat(9000)}` },
      },
    }));
    expect(call.error).toMatch(/^Bad \[masked\] and \[masked\] (🙂){400,500}…$/u);
  });

  test("names the cause when nothing listens", async () => {
    const model = modelFromEnv({ CAPER_MODEL: "m", OPENAI_BASE_URL: `http://127.0.0.1:${await freePort()}` });
    expect(await model.ask(PROMPT)).toMatchObject({
      failure: expect.stringContaining("could not be reached"),
      call: { error: expect.stringContaining("ECONNREFUSED") },
    });
  });
});

test.each([
  [200, "more than 1 MiB"],
  [401, "HTTP 401"],
])("an endless response with status %i is dropped early", async (status, cause) => {
  const mebibyte = Buffer.alloc(2 ** 20, "a ");
  let sent = 0;
  let closed: Promise<unknown>;
  const server = createServer((_, response) => {
    closed = once(response, "close");
    const more = () => response.write(mebibyte, (error) => error || (++sent < 300 ? more() : response.end()));
    response.writeHead(status);
    more();
  });
  const model = modelFromEnv({ CAPER_MODEL: "m", OPENAI_BASE_URL: `http://127.0.0.1:${(await listen(server)).port}` });
  expect((await model.ask(PROMPT)).failure).toContain(cause);
  await closed;
  expect(sent).toBeLessThan(50);
});

test("a response that stalls halfway ends at the deadline", async () => {
  const server = createServer((_, response) => response.write('{"choices":'));
  const OPENAI_BASE_URL = `http://127.0.0.1:${(await listen(server)).port}`;
  const model = modelFromEnv({ CAPER_MODEL: "m", CAPER_MODEL_TIMEOUT: "0.3", OPENAI_BASE_URL });
  expect(await model.ask(PROMPT)).toMatchObject({ failure: expect.stringContaining("timed out"), isOutage: true });
});

test("settings work as people paste them", async () => {
  const { url, requests } = await startModel([choice(ANSWER)]);
  await modelFromEnv({ CAPER_MODEL: " m\r", OPENAI_BASE_URL: `${url}/ `, OPENAI_API_KEY: "key\r\n" }).ask(PROMPT);
  expect(requests).toMatchObject([
    { path: "/v1/chat/completions", headers: { authorization: "Bearer key" }, body: { model: "m" } },
  ]);
});

test.each([
  ["OPENAI_BASE_URL", "localhost:11434/v1"],
  ["OPENAI_BASE_URL", "http://me:word@127.0.0.1/v1"],
  ["OPENAI_API_KEY", "sk-abc…"],
  ["CAPER_MODEL_TIMEOUT", "30s"],
])("a bad %s is refused by name", (name, value) => {
  expect(() => modelFromEnv({ CAPER_MODEL: "m", [name]: value })).toThrow(name);
});
