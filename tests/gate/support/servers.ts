import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { type AddressInfo, connect, type Server, type Socket } from "node:net";
import { buffer } from "node:stream/consumers";
import { onCleanUp } from "@/tests/support/cleanup";
import type { Identity } from "./authority";

export interface Seen {
  port: number;
  /** How a command reaches it. */
  url: string;
  connections(): number;
  bytes(): number;
}

/** Counts at the level of TCP, so that "nothing arrived" means nothing. */
export async function listen(server: Server, address = "127.0.0.1"): Promise<Seen> {
  const sockets: Socket[] = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(0, address), "listening");
  onCleanUp(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const { port } = server.address() as AddressInfo;
  return {
    port,
    url: `http://host.caper.internal:${port}`,
    connections: () => sockets.length,
    bytes: () => sockets.reduce((sum, socket) => sum + socket.bytesRead, 0),
  };
}

export interface Received {
  method: string;
  url: string;
  headers: IncomingMessage["headers"];
  body: Buffer;
}

export type Handler = (received: Received, response: ServerResponse) => void;

/** With an identity, it is HTTPS. */
export async function startHttp(
  handle: Handler = (_, response) => response.end("hello\n"),
  identity?: Identity,
): Promise<Seen & { requests: Received[] }> {
  const requests: Received[] = [];
  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = "", url = "", headers } = incoming;
    const received = { method, url, headers, body: await buffer(incoming).catch(() => Buffer.alloc(0)) };
    requests.push(received);
    handle(received, response);
  }
  const seen = await listen(identity ? createSecureServer(identity, serve) : createServer(serve));
  return { ...seen, url: identity ? seen.url.replace("http", "https") : seen.url, requests };
}

/** A corporate proxy that needs a password. Whatever name it is given, it goes to that port on loopback. */
export async function startUpstreamProxy(): Promise<{ env: Record<string, string>; requests: string[] }> {
  const requests: string[] = [];
  const isSignedIn = ({ method, url, headers }: IncomingMessage): boolean => {
    requests.push(`${method} ${url}`);
    return headers["proxy-authorization"] === `Basic ${btoa("staff:p@ss")}`;
  };
  const server = createServer((incoming, response) => {
    if (!isSignedIn(incoming)) return void response.writeHead(407).end();
    const { port, pathname, search } = new URL(incoming.url ?? "");
    const { method, headers } = incoming;
    const onward = request({ host: "127.0.0.1", port, path: pathname + search, method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    incoming.pipe(onward.on("error", () => response.destroy()));
  }).on("connect", (incoming, socket) => {
    if (!isSignedIn(incoming)) return void socket.end("HTTP/1.1 407 Sign in\r\n\r\n");
    const onward = connect(Number(incoming.url?.split(":")[1]), "127.0.0.1").on("error", () => socket.destroy());
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(onward).pipe(socket);
  });
  const url = `http://staff:p%40ss@127.0.0.1:${(await listen(server)).port}`;
  return { env: { HTTP_PROXY: url, HTTPS_PROXY: url }, requests };
}
