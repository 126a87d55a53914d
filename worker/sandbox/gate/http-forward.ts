import { once } from "node:events";
import {
  type ClientRequest,
  type IncomingMessage,
  type ServerResponse,
  STATUS_CODES,
  request as send,
} from "node:http";
import type { Duplex } from "node:stream";
import { intentOfRequest } from "@/lib/domain/network/http-intent";
import { splice } from "@/worker/channel/splice";
import type { Line } from "./exit";
import { type Batch, decoded, readBatch } from "./request-body";

export const STATUS = { denied: 403, failed: 502 } as const;
export const MAX_HEADER_BYTES = 128 * 1024;
const MAX_URL_LENGTH = 8192;
/** The end of a batch waits for the next, so that no part of a value leaves before all of it is seen. */
const HELD_BACK_BYTES = 16 * 1024;
/** The headers that frame a body stay, so that Node frames it again and no body can pass for a second request. */
const HOP_HEADERS = /^(host|connection|keep-alive|proxy-.*|upgrade|http2-settings|te|expect)$/i;

/** A request's true address, whichever way the client wrote it. */
export interface Address {
  protocol: "http:" | "https:";
  host: string;
  /** The path and query. */
  target: string;
}

function withoutHopHeaders(rawHeaders: string[]): string[] {
  return rawHeaders.filter((_, index) => !HOP_HEADERS.test(rawHeaders[index - (index % 2)] ?? ""));
}

function urlOf({ protocol, host, target }: Address): string {
  return `${protocol}//${host}${target}`.slice(0, MAX_URL_LENGTH);
}

export function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(`${message}\n`);
}

/** For a socket that the HTTP parser has let go of. */
export function decline(socket: Duplex, status: number, message: string): void {
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nContent-Length: ${Buffer.byteLength(message) + 1}`;
  socket.end(`${head}\r\nConnection: close\r\n\r\n${message}\n`).resume();
}

async function sendBody(request: IncomingMessage, onward: ClientRequest, line: Line, first: Batch): Promise<void> {
  let { bytes, ending } = first;
  while (ending !== "end") {
    const kept = bytes.subarray(ending === "full" ? -HELD_BACK_BYTES : bytes.length);
    const sent = bytes.subarray(0, bytes.length - kept.length);
    await new Promise((resolve) => onward.write(sent, resolve));
    const next = await readBatch(request);
    [bytes, ending] = [Buffer.concat([kept, next.bytes]), next.ending];
    if (onward.destroyed || !(await line.mayCarry(bytes))) throw new Error("the rest of the body may not leave");
  }
  onward.end(bytes.length > 0 ? bytes : undefined);
}

/** Resolves to whether the stream can take another request. */
function whenFree(stream: Duplex): Promise<boolean> {
  return new Promise((resolve) => {
    const settle = (): void => {
      stream.off("free", settle).off("close", settle).off("finish", settle);
      resolve(stream.writable);
    };
    stream.on("free", settle).on("close", settle).on("finish", settle);
  });
}

/** Has one request judged, and passes it on. Resolves once the line is ready for the next. */
export async function forwardRequest(
  request: IncomingMessage,
  response: ServerResponse,
  line: Line,
  address: Address,
): Promise<void> {
  const { method = "", headers } = request;
  const passed = ["Host", address.host, ...withoutHopHeaders(request.rawHeaders)];
  const first = await readBatch(request);
  const body = decoded(first.bytes, headers["content-encoding"]);
  const opening = await line.admit({
    ...intentOfRequest({ method, target: address.target, headers, body, isWhole: first.ending === "end" }),
    method,
    url: urlOf(address),
    isWhole: first.ending === "end",
    content: [Buffer.from([address.target, ...passed].join("\n"), "latin1"), ...new Set([first.bytes, body])],
  });
  if (opening.outcome !== "allowed") {
    request.resume();
    return refuse(response, STATUS[opening.outcome], opening.message);
  }
  // A client that gave up waiting may try again, and then its first request must not arrive as well.
  if (!request.socket.writable) return line.disconnect();

  const { stream } = opening;
  const freed = whenFree(stream);
  const onward = send({
    createConnection: () => stream,
    method,
    path: address.target,
    headers: [...passed, "Connection", line.isReusable ? "keep-alive" : "close"],
    maxHeaderSize: MAX_HEADER_BYTES,
  });
  // Without an agent, Node would close the connection whatever the header says.
  onward.shouldKeepAlive = line.isReusable;
  // The client sees a broken connection as it would without the gate, and knows best whether to try again.
  onward.on("error", () => response.writableEnded || response.destroy());
  onward.on("response", (answer) => {
    try {
      response.sendDate = false;
      response.writeHead(
        answer.statusCode ?? STATUS.failed,
        answer.statusMessage,
        withoutHopHeaders(answer.rawHeaders),
      );
      // The head of an event stream must not wait for its first event.
      if (answer.headers["content-length"] === undefined) response.flushHeaders();
      answer.on("error", () => response.destroy()).pipe(response);
    } catch {
      response.destroy();
    }
  });
  const answered = once(response, "close").catch(() => {});
  response.once("close", () => response.writableFinished || stream.destroy());
  sendBody(request, onward, line, first).catch(() => stream.destroy());
  const [isFree] = await Promise.all([freed, answered]);
  if (!isFree || !line.isReusable) line.disconnect();
}

/** A WebSocket, or the like: after its first request the gate cannot read it, and so it counts as writing. */
export async function forwardUpgrade(
  request: IncomingMessage,
  socket: Duplex,
  line: Line,
  address: Address,
): Promise<void> {
  const { method = "", headers } = request;
  const fields = ["Host", address.host, ...withoutHopHeaders(request.rawHeaders), "Connection", "Upgrade", "Upgrade"];
  const lines = [...fields, headers.upgrade].map((field, index) => (index % 2 ? `${field}\r\n` : `${field}: `));
  const head = Buffer.from(`${method} ${address.target} HTTP/1.1\r\n${lines.join("")}\r\n`, "latin1");
  const opaque = "The connection is upgraded to another protocol, such as WebSocket.";
  const opening = await line.admit({ access: "write", method, url: urlOf(address), opaque, content: [head] });
  if (opening.outcome !== "allowed") return decline(socket, STATUS[opening.outcome], opening.message);
  if (!socket.writable) return line.disconnect();
  opening.stream.write(head);
  splice(socket, opening.stream);
}
