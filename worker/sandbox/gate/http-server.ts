import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { Line } from "./exit";
import { type Address, decline, forwardRequest, forwardUpgrade, MAX_HEADER_BYTES, refuse } from "./http-forward";

/** Says where the requests on one client connection go. */
export interface HttpClient {
  /** Text is why it is a bad request. */
  route(request: IncomingMessage): Promise<{ line: Line; address: Address } | string>;
  tunnel?(request: IncomingMessage, socket: Socket): Promise<void>;
  /** The client has gone. */
  close(): void;
}

const clients = new WeakMap<Duplex, HttpClient & { turn: Promise<unknown> }>();

/** One request at a time, even from a client that pipelines them. */
function inTurn(socket: Duplex, step: (client: HttpClient) => Promise<unknown>): void {
  const client = clients.get(socket);
  if (client) client.turn = client.turn.then(() => socket.destroyed || step(client)).catch(() => socket.destroy());
}

function onRequest(request: IncomingMessage, response: ServerResponse): void {
  inTurn(request.socket, async (client) => {
    const route = await client.route(request);
    if (typeof route === "string") return refuse(response, 400, route);
    await forwardRequest(request, response, route.line, route.address);
  });
}

function onUpgrade(request: IncomingMessage, socket: Duplex, rest: Buffer): void {
  if (rest.length) socket.unshift(rest);
  // An offer of HTTP/2, as Java makes with each plain request, can be ignored.
  if (request.headers.upgrade?.toLowerCase() === "h2c") {
    const { method, url, rawHeaders } = request;
    const lines = rawHeaders.flatMap((name, index) =>
      index % 2 || /^upgrade$/i.test(name) ? [] : `${name}: ${rawHeaders[index + 1]}\r\n`,
    );
    socket.unshift(Buffer.from(`${method} ${url} HTTP/1.1\r\n${lines.join("")}\r\n`, "latin1"));
    return void setImmediate(() => parser.emit("connection", socket));
  }
  inTurn(socket, async (client) => {
    const route = await client.route(request);
    if (typeof route === "string") return decline(socket, 400, route);
    await forwardUpgrade(request, socket, route.line, route.address);
  });
}

function onConnect(request: IncomingMessage, socket: Socket, rest: Buffer): void {
  if (rest.length) socket.unshift(rest);
  inTurn(socket, async (client) => (client.tunnel ? client.tunnel(request, socket) : socket.destroy()));
}

// It never listens, and only parses the sockets it is given. It has no timeouts, since a person may take minutes.
const parser = createServer({
  requestTimeout: 0,
  keepAliveTimeout: 0,
  maxHeaderSize: MAX_HEADER_BYTES,
  requireHostHeader: false,
})
  .on("request", onRequest)
  .on("upgrade", onUpgrade)
  .on("connect", (request, socket, rest) => onConnect(request, socket as Socket, rest));

export function serveRequests(socket: Socket, client: HttpClient): void {
  clients.set(socket, { ...client, turn: Promise.resolve() });
  socket.once("close", () => client.close());
  if (socket.destroyed) client.close();
  else parser.emit("connection", socket.resume());
}
