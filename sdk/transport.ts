import { request as plainRequest } from "node:http";
import { errorCode, messageOf } from "@/lib/domain/common/errors";
import { isRecord } from "@/lib/machine/files";
import type { Route } from "@/lib/machine/proxy/route";
import { proxyFor } from "@/lib/machine/proxy/settings";
import type { Connection } from "./connection";
import { CaperError } from "./errors";

const CONNECT_TIMEOUT_MS = 5000;
const ANSWER_GRACE_MS = 20_000;

export interface Call {
  method: "GET" | "POST";
  path: string;
  body?: unknown;
  headers?: Record<string, string>;
  /** How long the app may hold the answer back. */
  waitSeconds?: number;
  signal?: AbortSignal;
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function problem(url: string, status: number, body: unknown): CaperError {
  if (!isRecord(body) || typeof (body.detail ?? body.title) !== "string") {
    const message = `${url} answered with HTTP ${status}, but not as Caper does. Check the address and any proxy before it.`;
    return new CaperError(message, "unexpected_answer", status);
  }
  return new CaperError(String(body.detail ?? body.title), String(body.code ?? "problem"), status);
}

function unreachable(url: string, cause: string): CaperError {
  const remedy =
    cause === "ECONNREFUSED"
      ? "It is not running there. Start it with `caper up` (`npm start` in a checkout), or check CAPER_URL."
      : "Check the address, its certificate, and that no firewall or agent's own sandbox forbids the connection.";
  return new CaperError(`Cannot reach Caper at ${url} (${cause}). ${remedy}`, "unreachable");
}

/** TLS and the proxy's code are loaded only when they are needed. */
async function requestTo(url: string, target: URL): Promise<Route["request"]> {
  try {
    const proxy = proxyFor(target);
    if (!proxy && target.protocol === "http:") return plainRequest;
    const route = new (await import("@/lib/machine/proxy/route")).Route(target, proxy);
    return route.request.bind(route);
  } catch (error) {
    throw new CaperError(`Cannot reach Caper at ${url}: ${messageOf(error)}.`, "unreachable");
  }
}

/** One request. It uses node:http, because loading `fetch` would take as long as a small command does. */
export async function send<Answer>({ url, token }: Connection, call: Call): Promise<Answer> {
  const target = new URL(url + call.path);
  if (call.waitSeconds) target.searchParams.set("wait", String(call.waitSeconds));
  const secure = target.protocol === "https:";
  const request = await requestTo(url, target);
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json", ...call.headers };
  return new Promise((resolve, reject) => {
    let connected = false;
    const fail = (error: Error): void => {
      const cause = errorCode(error) ?? error.message;
      if (call.signal?.aborted) reject(call.signal.reason);
      else if (connected)
        reject(new CaperError(`The connection to Caper at ${url} was lost (${cause}).`, "disconnected"));
      else reject(unreachable(url, cause));
    };
    // A connection of its own tells "never sent" from "may have arrived".
    const options = { method: call.method, headers, signal: call.signal, agent: false, timeout: CONNECT_TIMEOUT_MS };
    const outgoing = request(target, options, (response) => {
      const chunks: Buffer[] = [];
      response.on("data", (chunk: Buffer) => chunks.push(chunk)).on("error", fail);
      response.on("end", () => {
        const [status, body] = [response.statusCode ?? 0, parse(Buffer.concat(chunks).toString())];
        if (status < 300 && body !== undefined) resolve(body as Answer);
        else reject(problem(url, status, body));
      });
    });
    outgoing.on("socket", (socket) => {
      const onConnect = (): void => {
        connected = true;
        socket.setTimeout((call.waitSeconds ?? 0) * 1000 + ANSWER_GRACE_MS);
      };
      // A connection to a proxy is open by the time that it is handed over.
      if (secure || socket.connecting) socket.once(secure ? "secureConnect" : "connect", onConnect);
      else if (!socket.destroyed) onConnect();
    });
    outgoing.on("timeout", () => outgoing.destroy(new Error("no answer"))).on("error", fail);
    outgoing.end(call.body === undefined ? undefined : JSON.stringify(call.body));
  });
}
