import type { IncomingMessage, ServerResponse } from "node:http";
import type { Lane } from "./lane-slot";
import { refusalOfAddress } from "./malformed-address";
import type { Handler } from "./route";

/** The lane reads a body before its sender is known, so it leaves large ones to Next, which streams them. */
const MAX_BODY_BYTES = 256 * 1024;

/** By method and path, with `{id}` for a command's id. Each must answer in one piece, and use nothing of Next's. */
export type LaneRoutes = Record<string, Handler>;

function match(routes: LaneRoutes, { method, url = "", headers }: IncomingMessage): [Handler, object] | undefined {
  const isLarge = "transfer-encoding" in headers || Number(headers["content-length"]) > MAX_BODY_BYTES;
  if (isLarge || "cookie" in headers) return undefined;
  const [path = ""] = url.split("?", 1);
  const id = /\/commands\/([0-9a-z]+)(?:\/|$)/.exec(path)?.[1];
  const handler = routes[`${method} ${id ? path.replace(`/commands/${id}`, "/commands/{id}") : path}`];
  return handler && [handler, { id }];
}

function readAll(incoming: IncomingMessage): Promise<Buffer<ArrayBuffer>> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    incoming.on("data", (chunk: Buffer) => chunks.push(chunk));
    incoming.on("end", () => resolve(Buffer.concat(chunks))).on("error", reject);
  });
}

async function answer(
  handler: Handler,
  params: object,
  incoming: IncomingMessage,
  outgoing: ServerResponse,
): Promise<void> {
  const hangUp = new AbortController();
  outgoing.on("close", () => outgoing.writableEnded || hangUp.abort());
  const { method, url, headers } = incoming;
  const request = new Request(`http://localhost${url}`, {
    method,
    headers: headers as Record<string, string>,
    body: method === "GET" ? undefined : await readAll(incoming),
    signal: hangUp.signal,
  });
  await send(await handler(request, { params: Promise.resolve(params) }), outgoing);
}

async function send(response: Response, outgoing: ServerResponse): Promise<void> {
  const body = Buffer.from(await response.arrayBuffer());
  outgoing.writeHead(response.status, Object.fromEntries(response.headers)).end(body);
}

/**
 * Calls these route handlers straight from Node's server. Next's own routing costs more than all that they do, and
 * every command pays it four times. The same handlers serve whatever the lane leaves to Next.
 */
export function expressLane(routes: LaneRoutes): Lane {
  return (incoming, outgoing) => {
    const refusal = refusalOfAddress(incoming.url ?? "");
    const found = match(routes, incoming);
    const answering = refusal ? send(refusal, outgoing) : found && answer(...found, incoming, outgoing);
    // Handlers answer their own faults, so this is a request that was broken off.
    return answering?.catch(() => void outgoing.destroy());
  };
}
