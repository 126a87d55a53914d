import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES, request as send } from "node:http";
import type { Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { connect as connectTls } from "node:tls";
import { isAddress } from "@/lib/domain/network/addresses";
import { destinationOfAuthority, destinationOfUrl } from "@/lib/domain/network/urls";
import { splice } from "@/worker/channel/splice";
import type { Exit } from "./exit";

const STATUS = { denied: 403, failed: 502 } as const;
const MAX_HEADER_BYTES = 128 * 1024;
const MAX_URL_LENGTH = 8192;
/** The headers that frame a body stay, so that Node frames it again and no body can pass for a second request. */
const HOP_HEADERS = /^(host|connection|keep-alive|proxy-.*|te|upgrade|expect)$/i;

const exits = new WeakMap<Duplex, Exit>();

function withoutHopHeaders(rawHeaders: string[]): string[] {
  return rawHeaders.filter((_, index) => !HOP_HEADERS.test(rawHeaders[index - (index % 2)] ?? ""));
}

function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(`${message}\n`);
}

/** Each request is decided on its own and gets a connection of its own, so none can ride on an earlier one's verdict. */
async function forwardRequest(request: IncomingMessage, response: ServerResponse, exit: Exit): Promise<void> {
  const [, origin = "", path = ""] = /^(https?:\/\/[^/?#\\]+)([/?].*)?$/i.exec(request.url ?? "") ?? [];
  const destination = destinationOfUrl(origin);
  if (!destination) return refuse(response, 400, "This is Caper's network gate, a proxy. It needs an absolute URL.");
  const { host, protocol } = new URL(origin);
  const target = path.startsWith("/") ? path : `/${path}`;
  const isPlain = protocol === "http:";

  const url = `${protocol}//${host}${target}`.slice(0, MAX_URL_LENGTH);
  const opening = await exit({ ...destination, via: "http", method: request.method, url });
  if (opening.outcome !== "allowed") return refuse(response, STATUS[opening.outcome], opening.message);
  const { stream } = opening;
  // A client that gave up waiting may try again, and then its first request must not arrive as well.
  if (!request.socket.writable) return void stream.destroy();
  response.once("close", () => stream.destroy());

  const servername = isAddress(destination.host) ? undefined : destination.host;
  const onward = send({
    createConnection: () => (isPlain ? stream : connectTls({ socket: stream, host: destination.host, servername })),
    method: request.method,
    path: target,
    headers: ["Host", host, ...withoutHopHeaders(request.rawHeaders), "Connection", "close"],
    maxHeaderSize: MAX_HEADER_BYTES,
  });
  onward.on("error", (error) => {
    if (!response.headersSent) refuse(response, STATUS.failed, `The connection to ${host} broke: ${error.message}`);
  });
  onward.on("response", (answer) => {
    try {
      response.sendDate = false;
      response.writeHead(
        answer.statusCode ?? STATUS.failed,
        answer.statusMessage,
        withoutHopHeaders(answer.rawHeaders),
      );
      pipeline(answer, response, () => {});
    } catch {
      response.destroy();
    }
  });
  request.pipe(onward);
}

async function openTunnel(request: IncomingMessage, socket: Duplex, exit: Exit): Promise<void> {
  const decline = (status: number, message: string): void => {
    const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nContent-Length: ${Buffer.byteLength(message) + 1}`;
    socket.end(`${head}\r\nConnection: close\r\n\r\n${message}\n`).resume();
  };
  const destination = destinationOfAuthority(request.url ?? "");
  if (!destination) return decline(400, "CONNECT needs a host and a port.");
  const opening = await exit({ ...destination, via: "connect" });
  if (opening.outcome !== "allowed") return decline(STATUS[opening.outcome], opening.message);
  socket.write("HTTP/1.1 200 Connection established\r\n\r\n");
  splice(socket, opening.stream);
}

// It never listens, and only parses the sockets it is given. It has no timeouts, since a person may take minutes.
const parser = createServer({ requestTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: MAX_HEADER_BYTES })
  .on("request", (request, response) => {
    const exit = exits.get(request.socket);
    if (exit) forwardRequest(request, response, exit).catch(() => response.destroy());
  })
  .on("connect", (request, socket, head) => {
    const exit = exits.get(socket);
    if (head.length) socket.unshift(head);
    if (exit) openTunnel(request, socket, exit).catch(() => socket.destroy());
  });

export function serveHttp(socket: Socket, exit: Exit): void {
  exits.set(socket, exit);
  parser.emit("connection", socket);
}
