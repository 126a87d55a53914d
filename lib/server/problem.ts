import type { z } from "zod";

const STATUSES = {
  "invalid-request": 400,
  "protocol-mismatch": 400,
  unauthenticated: 401,
  forbidden: 403,
  "self-approval": 403,
  "not-found": 404,
  "already-decided": 409,
  "stale-report": 409,
  "wrong-state": 409,
  conflict: 409,
  "undo-failed": 409,
  "not-registered": 409,
  superseded: 409,
  gone: 410,
  "too-large": 413,
  refused: 422,
  "idempotency-mismatch": 422,
  "queue-full": 429,
  "rate-limited": 429,
  internal: 500,
  "no-worker": 503,
  unavailable: 503,
  "disk-full": 503,
} as const;

export type ProblemCode = keyof typeof STATUSES;

/** A refusal that the caller can act on. Its message names the cause and the remedy, and is safe to show. */
export class Problem extends Error {
  readonly status: number;

  constructor(
    readonly code: ProblemCode,
    message: string,
    readonly extra: { id?: string; paths?: string[]; retryAfterSeconds?: number } = {},
  ) {
    super(message);
    this.name = "Problem";
    this.status = STATUSES[code];
  }
}

export function parseOrRefuse<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const causes = result.error.issues.slice(0, 5).map(({ path, message }) => {
    const field = path.join(".");
    return field === "" || message.startsWith(field) ? message : `${field}: ${message}`;
  });
  throw new Problem("invalid-request", `${causes.join(". ")}.`);
}
