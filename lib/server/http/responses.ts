import { STATUS_CODES } from "node:http";
import { isOutage } from "../db/outage";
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
  if (err instanceof Problem) return err;
  const context = { err, method: request.method, path: new URL(request.url).pathname };
  if (request.signal.aborted) return new Problem("invalid-request", "The request was broken off. Send it again.");
  if (isOutage(err)) {
    log.warn(context, "the database is unavailable");
    const message = "Caper cannot reach its database. Try again, and check PostgreSQL if this goes on.";
    return new Problem("unavailable", message, { retryAfterSeconds: 1 });
  }
  log.error(context, "a request failed");
  return new Problem("internal", "Caper failed to handle this request. The server's log has the cause.");
}

export function problemResponse(error: unknown, request: Request): Response {
  const { code, status, message, extra } = toProblem(error, request);
  const { retryAfterSeconds, ...members } = extra;
  metrics().problems.inc({ code });
  const body = { type: `urn:caper:problem:${code}`, title: STATUS_CODES[status], status, detail: message, code };
  return json({ ...body, ...members }, status, {
    "content-type": "application/problem+json",
    ...(retryAfterSeconds && { "retry-after": String(retryAfterSeconds) }),
    ...(status === 401 && { "www-authenticate": "Bearer" }),
  });
}
