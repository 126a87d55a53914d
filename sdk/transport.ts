import { request as plainRequest } from "node:http";
import { errorCode } from "@/lib/domain/common/errors";
import { isRecord } from "@/lib/machine/files";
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

/** One request. It uses node:http, because loading `fetch` would take as long as a small command does. */
export async function send<Answer>({ url, token }: Connection, call: Call): Promise<Answer> {
  const target = new URL(url + call.path);
  if (call.waitSeconds) target.searchParams.set("wait", String(call.waitSeconds));
  const secure = target.protocol === "https:";
  const request = secure ? (await import("node:https")).request : plainRequest;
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
    outgoing.on("socket", (socket) =>
      socket.once(secure ? "secureConnect" : "connect", () => {
        connected = true;
        socket.setTimeout((call.waitSeconds ?? 0) * 1000 + ANSWER_GRACE_MS);
      }),
    );
    outgoing.on("timeout", () => outgoing.destroy(new Error("no answer"))).on("error", fail);
    outgoing.end(call.body === undefined ? undefined : JSON.stringify(call.body));
  });
}
