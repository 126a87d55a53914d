import type { IncomingMessage } from "node:http";
import { Route } from "./route";
import { proxyFor } from "./settings";

const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];
const WITHOUT_BODY = [204, 205, 304];

const routes = new Map<string, Route>();

function routeTo(url: URL): Route {
  const proxy = proxyFor(url);
  const key = JSON.stringify([url.origin, proxy]);
  // An idle connection is closed before a server would, so that no request is sent on a closing one.
  const route = routes.get(key) ?? new Route(url, proxy, { keepAlive: true, timeout: 4000 });
  routes.set(key, route);
  return route;
}

interface Outgoing {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body: Buffer | undefined;
}

function exchange({ url, method, headers, body }: Outgoing, signal: AbortSignal | undefined): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    // Node reports an abort only once there is a connection, which a silent proxy puts off.
    signal?.addEventListener("abort", () => reject(signal.reason), { once: true });
    routeTo(url).request(url, { method, headers, signal }, resolve).on("error", reject).end(body);
  });
}

function redirected(from: Outgoing, status: number, location: string): Outgoing {
  const url = new URL(location, from.url);
  const { authorization: _, cookie: __, ...anonymous } = from.headers;
  const headers = url.origin === from.url.origin ? from.headers : anonymous;
  return status >= 307 ? { ...from, url, headers } : { url, headers, method: "GET", body: undefined };
}

/** Node's `Readable.toWeb` can throw out of reach of any `catch` when its reader cancels. */
function bodyOf(incoming: IncomingMessage): ReadableStream<Uint8Array> {
  const chunks = incoming[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller): Promise<void> {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => void incoming.destroy(),
  });
}

function toResponse(incoming: IncomingMessage): Response {
  const { statusCode: status = 0, headersDistinct } = incoming;
  const headers = Object.entries(headersDistinct).flatMap(([name, values = []]) =>
    values.map((value): [string, string] => [name, value]),
  );
  if (!WITHOUT_BODY.includes(status)) return new Response(bodyOf(incoming), { status, headers });
  incoming.resume();
  return new Response(null, { status, headers });
}

/** `fetch` over a `Route`. Unlike Node's own, it honours the proxy variables, and waits for as long as its signal allows. */
export async function routedFetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
  const request = new Request(input, init);
  // A request's own signal stops following the caller's once the request is collected.
  const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
  let outgoing: Outgoing = {
    url: new URL(request.url),
    method: request.method,
    headers: { "user-agent": "caper", ...Object.fromEntries(request.headers), "accept-encoding": "identity" },
    body: request.body ? Buffer.from(await request.arrayBuffer()) : undefined,
  };
  for (let redirects = 0; ; redirects++) {
    const incoming = await exchange(outgoing, signal);
    const { statusCode: status = 0, headers } = incoming;
    if (!REDIRECTS.includes(status) || !headers.location || request.redirect === "manual") return toResponse(incoming);
    incoming.destroy();
    if (request.redirect === "error" || redirects === MAX_REDIRECTS) throw new TypeError("unexpected redirect");
    outgoing = redirected(outgoing, status, headers.location);
  }
}

/** For libraries that can only call the global `fetch`. What needs no proxy still goes to Node's own. */
export function sendFetchThroughProxy(): void {
  const direct = globalThis.fetch;
  globalThis.fetch = async (input, init) => {
    const url = new URL(input instanceof Request ? input.url : input);
    return /^https?:$/.test(url.protocol) && proxyFor(url) ? routedFetch(input, init) : direct(input, init);
  };
}
