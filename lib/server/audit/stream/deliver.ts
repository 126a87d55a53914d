import type { IncomingMessage } from "node:http";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { errorCode, messageOf } from "@/lib/domain/common/errors";
import { excerpt } from "@/lib/domain/common/excerpt";
import { parseJson } from "@/lib/domain/common/json";
import { maskText } from "@/lib/domain/secrets/mask";
import type { AuditEvent } from "@/lib/generated/prisma/client";
import { Route } from "@/lib/machine/proxy/route";
import { proxyFor } from "@/lib/machine/proxy/settings";
import type { Destination } from "./destination";
import { logsRequest } from "./log-records";
import { decodeFields, encodeMessage } from "./protobuf";

const MAX_ANSWER_BYTES = 64 * 1024;

export type Delivery =
  | { kind: "taken"; rejected: number; message: string }
  | { kind: "too_large" | "failed"; message: string; retryAfterMs?: number };

/** Of an `ExportLogsServiceResponse` or, for a failure, a `Status`. */
function readAnswer(type: string, body: Buffer, isTaken: boolean): { rejected: number; message: string } {
  if (type.includes("json")) {
    const { partialSuccess, message } = Object(parseJson(body.toString()));
    const { rejectedLogRecords, errorMessage } = Object(partialSuccess);
    return { rejected: Number(rejectedLogRecords) || 0, message: String(errorMessage ?? message ?? "") };
  }
  if (!type.includes("protobuf")) return { rejected: 0, message: type.includes("text/plain") ? body.toString() : "" };
  const outer = decodeFields(body);
  const partial = outer?.get(1);
  const fields = isTaken && Buffer.isBuffer(partial) ? decodeFields(partial) : outer;
  return { rejected: (isTaken && Number(fields?.get(1))) || 0, message: String(fields?.get(2) ?? "") };
}

function retryAfter(header: string | undefined): number | undefined {
  const ms = /^\d+$/.test(header ?? "") ? Number(header) * 1000 : Date.parse(header ?? "") - Date.now();
  return ms > 0 ? ms : undefined;
}

async function deliveryOf(response: IncomingMessage, { headers: secrets }: Destination): Promise<Delivery> {
  const { statusCode: status = 0, headers } = response;
  let body = Buffer.alloc(0);
  for await (const chunk of response) {
    body = Buffer.concat([body, chunk]);
    if (body.length > MAX_ANSWER_BYTES) break;
  }
  const type = headers["content-type"] ?? "";
  const isTaken = status >= 200 && status < 300;
  if (isTaken && type.includes("html")) {
    return { kind: "failed", message: "It answered with a web page, so this is not its OTLP endpoint." };
  }
  const answer = readAnswer(type, body, isTaken);
  // A refusal may quote the key that it refuses.
  const keys = Object.values(secrets).flatMap((value) => value.split(" ").filter((word) => word.length >= 8));
  const said = excerpt(maskText(keys.reduce((text, key) => text.replaceAll(key, "…"), answer.message.trim())), 300);
  if (isTaken) return { kind: "taken", rejected: answer.rejected, message: said };
  const message = `It answered HTTP ${status}. ${said}`.trim();
  return { kind: status === 413 ? "too_large" : "failed", message, retryAfterMs: retryAfter(headers["retry-after"]) };
}

/** Gives the function that sends rows in one OTLP/HTTP request. It follows no redirect, and never throws. */
export function courierTo(destination: Destination): (events: AuditEvent[]) => Promise<Delivery> {
  const { url, protocol, isGzipped, timeoutMs } = destination;
  const isJson = protocol === "http/json";
  const route = new Route(url, proxyFor(url), { keepAlive: true, timeout: 4000, ...destination.tls });
  const headers = {
    "user-agent": "caper",
    ...destination.headers,
    "content-type": isJson ? "application/json" : "application/x-protobuf",
    ...(isGzipped && { "content-encoding": "gzip" }),
  };
  return async (events) => {
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      const request = logsRequest(events, destination.resource);
      const plain = isJson ? Buffer.from(JSON.stringify(request)) : encodeMessage(request);
      const body = isGzipped ? await promisify(gzip)(plain) : plain;
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        // Node reports an abort only once there is a connection, which a silent proxy puts off.
        signal.addEventListener("abort", () => reject(signal.reason), { once: true });
        route.request(url, { method: "POST", headers, signal }, resolve).on("error", reject).end(body);
      });
      return await deliveryOf(response, destination);
    } catch (error) {
      const cause = signal.aborted ? `no answer in ${timeoutMs} ms` : (errorCode(error) ?? messageOf(error));
      return { kind: "failed", message: `It could not be reached: ${cause}.` };
    }
  };
}
