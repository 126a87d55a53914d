import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { Duplex, PassThrough } from "node:stream";
import { setImmediate, setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { expect } from "vitest";
import { normaliseHost } from "@/lib/domain/network/addresses";
import { destinationOfUrl } from "@/lib/domain/network/urls";
import { onCleanUp } from "@/tests/support/cleanup";
import type { Exit, Line, Wish } from "@/worker/sandbox/gate/exit";
import { serveHttp } from "@/worker/sandbox/gate/http-proxy";
import { serveSocks } from "@/worker/sandbox/gate/socks-proxy";
import { cuts, damage, edits, inChunks, someBytes } from "./damage";
import { fuzz } from "./fuzz";

/** A damaged request may rightly get no answer. */
const PATIENCE_MS = 15;

interface Exchange {
  answer: Buffer;
  wishes: Wish[];
  /** For each connection that the gate made, what was decided, and the requests that then came on it. */
  forwarded: { wish: Wish & { method: string }; requests: { host?: string; method?: string; body: string }[] }[];
}

async function listen(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => server.close());
  return (server.address() as AddressInfo).port;
}

const entrance = createServer({ allowHalfOpen: true });
const entrancePort = await listen(entrance);

/** Whatever host a request names, it reaches a server in this process. A tunnel leads to an echo. */
function exitInto({ wishes, forwarded }: Exchange): Exit {
  const denial = { outcome: "denied", message: "Denied." } as const;

  function origin(wish: Exchange["forwarded"][number]["wish"]): Duplex {
    const requests: Exchange["forwarded"][number]["requests"] = [];
    forwarded.push({ wish, requests });
    const [there, back] = [new PassThrough(), new PassThrough()];
    const server = createHttpServer((request, response) => {
      const seen = { host: request.headers.host, method: request.method, body: "" };
      requests.push(seen);
      request
        .on("data", (chunk: Buffer) => (seen.body += chunk.toString("latin1")))
        .on("end", () => response.end("ok"));
    });
    server.emit(
      "connection",
      Duplex.from({ readable: there, writable: back }).on("error", () => {}),
    );
    return Duplex.from({ readable: back, writable: there }).on("error", () => {});
  }

  async function lineTo(wish: Wish): Promise<Line> {
    wishes.push(wish);
    const isDenied = wish.host.startsWith("denied");
    const echo = new PassThrough();
    return {
      isReusable: false,
      approach: async () => (isDenied ? denial : { outcome: "allowed", stream: echo, isOpaque: true }),
      admit: async ({ method }) =>
        isDenied ? denial : { outcome: "allowed", stream: method ? origin({ ...wish, method }) : echo },
      secure: async () => false,
      mayCarry: async () => true,
      disconnect: () => {},
    };
  }

  return { lineTo, identityOf: () => Promise.reject(), uninspectable: new Set(), remark: () => {} };
}

/** Resolves only once the gate has let go of the connection. */
async function exchange(
  serve: (socket: Socket, exit: Exit) => unknown,
  chunks: Buffer[],
  isWhole: boolean,
): Promise<Exchange> {
  const result: Exchange = { answer: Buffer.of(), wishes: [], forwarded: [] };
  const client = connect({ host: "127.0.0.1", port: entrancePort, noDelay: true }).on("error", () => {});
  const [socket] = (await once(entrance, "connection")) as [Socket];
  const closed = Promise.all([socket, client].map((end) => new Promise((resolve) => end.on("close", resolve))));
  socket.on("error", () => socket.destroy());
  Promise.resolve(serve(socket, exitInto(result))).catch(() => socket.destroy());
  const answered = new Promise((resolve) => client.once("data", resolve));
  client.on("data", (chunk: Buffer) => {
    result.answer = Buffer.concat([result.answer, chunk]);
  });
  for (const chunk of chunks) {
    client.write(chunk);
    await setImmediate();
  }
  await Promise.race([answered, closed, ...(isWhole ? [] : [setTimeout(PATIENCE_MS)])]);
  client.end();
  await closed;
  return result;
}

function expectDecided({ wishes, forwarded }: Exchange): void {
  for (const { host, port } of wishes) {
    expect(normaliseHost(host)).toBe(host);
    expect(Number.isInteger(port) && port > 0 && port < 65536).toBe(true);
  }
  for (const { wish, requests } of forwarded) {
    expect(requests.length).toBeLessThan(2);
    for (const { host, method } of requests)
      expect({ ...destinationOfUrl(`http://${host}`), method }).toEqual({
        host: wish.host,
        port: wish.port,
        method: wish.method,
      });
  }
}

const port = fc.integer({ min: 1, max: 65535 });
const SMUGGLED = "GET http://denied.test/ HTTP/1.1\r\nHost: denied.test\r\n\r\n";
const EXTRA_HEADERS = ["Host: denied.test", "Connection: content-length, transfer-encoding", "TE: trailers", "X-A: b"];
const httpRequests = fc
  .record({
    method: fc.constantFrom("GET", "POST", "DELETE", "OPTIONS"),
    host: fc.constantFrom("fixture.test", "192.0.2.1", "[2001:db8::1]"),
    port,
    headers: fc.subarray(EXTRA_HEADERS),
    body: fc.oneof(
      fc.constant(SMUGGLED),
      someBytes(20).map((bytes) => `-${bytes.toString("latin1")}`),
    ),
    isChunked: fc.boolean(),
  })
  .map(({ method, host, port, headers, body, isChunked }) => {
    const framed = isChunked
      ? `Transfer-Encoding: chunked\r\n\r\n${body.length.toString(16)}\r\n${body}\r\n0\r\n\r\n`
      : `Content-Length: ${body.length}\r\n\r\n${body}`;
    const lines = [`${method} http://${host}:${port}/a?b HTTP/1.1`, `Host: ${host}`, ...headers, framed];
    return { method, body, bytes: Buffer.from(lines.join("\r\n"), "latin1") };
  });

fuzz("an HTTP request arrives once, with its body", 100, fc.tuple(httpRequests, cuts), async ([request, places]) => {
  const result = await exchange(serveHttp, inChunks(request.bytes, places), true);
  expectDecided(result);
  expect(result.forwarded).toMatchObject([{ requests: [{ method: request.method, body: request.body }] }]);
  expect(result.answer.toString()).toMatch(/^HTTP\/1.1 200/);
});

const anyHttp = fc.oneof(
  httpRequests.map(({ bytes }) => bytes),
  fc
    .constantFrom("fixture.test:443", "denied.test:22", "[2001:db8::1]:65535")
    .map((authority) => Buffer.from(`CONNECT ${authority} HTTP/1.1\r\n\r\nearly`)),
  fc.constant(Buffer.from(SMUGGLED)),
);
const httpStreams = fc.tuple(fc.array(anyHttp, { minLength: 1, maxLength: 3 }), edits(fc.nat()), cuts);
fuzz("damaged HTTP sends nothing that was not decided", 300, httpStreams, async ([requests, changes, places]) => {
  expectDecided(await exchange(serveHttp, inChunks(damage(Buffer.concat(requests), changes), places), false));
});

const named = (host: string): { host: string; address: number[] } => ({
  host,
  address: [3, host.length, ...Buffer.from(host)],
});
const socksRequests = fc
  .record({
    target: fc.constantFrom(
      named("fixture.test"),
      named("denied.test"),
      { host: "192.0.2.1", address: [1, 192, 0, 2, 1] },
      { host: "2001:db8::1", address: [4, 0x20, 1, 0x0d, 0xb8, ...Buffer.alloc(11), 1] },
    ),
    port,
    methods: someBytes(5),
    early: someBytes(20),
  })
  .map(({ target: { host, address }, port, methods, early }) => {
    const bytes = Buffer.from([5, methods.length + 1, ...methods, 0, 5, 1, 0, ...address, port >> 8, port, ...early]);
    return { host, port, early, bytes };
  });

fuzz("a SOCKS request is decided as it was meant", 200, fc.tuple(socksRequests, cuts), async ([request, places]) => {
  const { host, port, early, bytes } = request;
  const { wishes, answer } = await exchange(serveSocks, inChunks(bytes, places), true);
  expect(wishes).toEqual([{ host, port, via: "socks" }]);
  expect([answer[3], answer.subarray(12)]).toEqual(host === "denied.test" ? [2, Buffer.of()] : [0, early]);
});

fuzz(
  "damaged SOCKS opens no tunnel that was not decided",
  300,
  fc.tuple(socksRequests, edits(), cuts),
  async (input) => {
    const [{ bytes }, changes, places] = input;
    const result = await exchange(serveSocks, inChunks(damage(bytes, changes), places), false);
    expectDecided(result);
    expect(result.wishes.length).toBeLessThan(2);
    if (result.answer[3] === 0) expect(result.wishes).toHaveLength(1);
  },
);
