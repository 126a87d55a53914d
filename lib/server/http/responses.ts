import { STATUS_CODES } from "node:http";
import { homeShortage, withShortage } from "@/lib/machine/disk";
import { isDatabaseFull, isOutage } from "../db/outage";
import { log } from "../log";
import { metrics } from "../metrics";
import { Problem } from "../problem";

export function json(body: unknown, status = 200, headers: Record<string, string> = {}): Response {
  const bytes = Buffer.from(JSON.stringify(body));
  return new Response(bytes, {
    status,
    headers: {
      "content-type": "application/json",
      "content-length": String(bytes.length),
      "cache-control": "no-store",
      "x-content-type-options": "nosniff",
      ...headers,
    },
  });
}

function toProblem(err: unknown, request: Request): Problem {
  if (err instanceof Problem) {
    return err.code === "no-worker" ? new Problem(err.code, withShortage(err.message), err.extra) : err;
  }
  const context = { err, method: request.method, path: new URL(request.url).pathname };
  if (request.signal.aborted) return new Problem("invalid-request", "The request was broken off. Send it again.");
  const isDiskFull = homeShortage()?.isFull;
  if (isOutage(err)) {
    log.warn(context, "the database is unavailable");
    const cause = isDatabaseFull(err)
      ? "Caper's database has no space left to write in."
      : "Caper cannot reach its database. Try again, and check PostgreSQL if this goes on.";
    const code = isDiskFull || isDatabaseFull(err) ? "disk-full" : "unavailable";
    return new Problem(code, withShortage(cause), { retryAfterSeconds: 1 });
  }
  log.error(context, "a request failed");
  // The log may be on that disk, and then it does not have the cause.
  if (isDiskFull) return new Problem("disk-full", withShortage("Caper failed to handle this request."));
  return new Problem("internal", "Caper failed to handle this request. The server's log has the cause.");
}

export function problemResponse(error: unknown, request: Request): Response {
  return refusalResponse(toProblem(error, request));
}

export function refusalResponse({ code, status, message, extra }: Problem): Response {
  const { retryAfterSeconds, ...members } = extra;
  metrics().problems.inc({ code });
  const body = { type: `urn:caper:problem:${code}`, title: STATUS_CODES[status], status, detail: message, code };
  return json({ ...body, ...members }, status, {
    "content-type": "application/problem+json",
    ...(retryAfterSeconds && { "retry-after": String(retryAfterSeconds) }),
    ...(status === 401 && { "www-authenticate": "Bearer" }),
  });
}
