import { messageOf } from "@/lib/domain/common/errors";
import type { StreamStatus } from "@/lib/domain/history/views";
import { db } from "../../db";
import { query, type Sql, sql } from "../../db/sql";
import { lifecycle } from "../../lifecycle";
import { log } from "../../log";
import { Problem } from "../../problem";
import { type Actor, appendAudit } from "../append";
import { readEvents } from "../read";
import { courierTo } from "./deliver";
import { type Destination, type Environment, readDestination } from "./destination";

/** Few enough that encoding them does not hold up a command. */
const BATCH = 200;
const MAX_BACKOFF_MS = 30_000;
const MAX_RETRY_AFTER_MS = 600_000;
const LEASE_MARGIN_MS = 5000;

const LAST_SEQ = sql`(SELECT coalesce(max(seq), 0) FROM audit_events)`;
const after = (ms: number): Sql => sql`now() + ${Math.round(ms)}::int * interval '1 millisecond'`;

function backoff(failures: number): number {
  return Math.min(MAX_BACKOFF_MS, 1000 * 2 ** failures) * (0.5 + Math.random() / 2);
}

function streamerTo(destination: Destination): () => Promise<void> {
  const deliver = courierTo(destination);
  let size = BATCH;

  /** False if there is nothing more to do for now. */
  async function sendBatch(): Promise<boolean> {
    const [turn] = await query<{ sentSeq: string; failures: number }>(sql`
      UPDATE audit_stream SET wait_until = ${after(destination.timeoutMs + LEASE_MARGIN_MS)}
      WHERE wait_until <= now() AND sent_seq < ${LAST_SEQ} RETURNING sent_seq AS "sentSeq", failures`);
    if (!turn) return false;
    const record = (changes: Sql): Promise<unknown> =>
      query(sql`UPDATE audit_stream SET ${changes} WHERE sent_seq = ${turn.sentSeq}`);
    const release = sql`wait_until = to_timestamp(0)`;
    const events = await readEvents(sql`WHERE seq > ${turn.sentSeq} ORDER BY seq LIMIT ${size}`);
    const [first, last] = [events[0]?.seq, events.at(-1)?.seq ?? turn.sentSeq];
    const delivery = await deliver(events);
    if (delivery.kind === "taken") {
      const { rejected, message } = delivery;
      const rejection = rejected > 0 ? `${rejected} of rows ${first} to ${last}. ${message}`.trim() : null;
      if (rejection) log.warn({ rejection }, "the log system dropped audit rows");
      await record(sql`
        sent_seq = ${String(last)}, sent_at = now(), failures = 0, error = NULL, ${release},
        rejected = rejected + ${Math.min(Math.max(0, Math.trunc(rejected)), events.length)},
        rejection = coalesce(${rejection}, rejection)`);
      size = Math.min(BATCH, size + 1);
      return true;
    }
    if (delivery.kind === "too_large" && events.length > 1) {
      size = events.length >> 1;
      await record(release);
      return true;
    }
    // OTLP would have a client drop what is refused with a 4xx. A wrong key must not leave a gap, so the rows wait.
    if (turn.failures === 0)
      log.warn({ cause: delivery.message }, "cannot stream the audit history; it will be sent later");
    const pause = Math.max(backoff(turn.failures), Math.min(delivery.retryAfterMs ?? 0, MAX_RETRY_AFTER_MS));
    await record(sql`failures = failures + 1, error = ${delivery.message}, wait_until = ${after(pause)}`);
    return false;
  }

  return async () => {
    for (let hasMore = true; hasMore && !lifecycle().draining; ) hasMore = await sendBatch();
  };
}

/**
 * Gives the function that sends the rows which the log system does not have yet, or null if none is configured. Rows
 * become visible in order and without gaps, so the last one that was taken is all there is to remember. Replicas take
 * turns. These variables may be meant for another program, so a bad one stops only the stream.
 */
export function auditStreamer(environment: Environment): (() => Promise<void>) | null {
  try {
    const destination = readDestination(environment);
    if (destination) log.info({ to: destination.url.origin }, "streaming the audit history");
    return destination && streamerTo(destination);
  } catch (error) {
    log.error({ cause: messageOf(error) }, "the audit history is not streamed");
    return null;
  }
}

export async function streamStatus(environment: Environment): Promise<StreamStatus> {
  let destination: Destination | null;
  try {
    destination = readDestination(environment);
  } catch (error) {
    return { state: "misconfigured", error: messageOf(error) };
  }
  if (!destination) return { state: "off" };
  const [row] = await query<Omit<Extract<StreamStatus, { state: "on" }>, "state" | "origin">>(sql`
    SELECT sent_seq::float8 AS "sentSeq", greatest(0, ${LAST_SEQ} - sent_seq)::float8 AS waiting, sent_at AS "sentAt",
      error, rejected, rejection
    FROM audit_stream`);
  return row ? { state: "on", origin: destination.url.origin, ...row } : { state: "off" };
}

/** The stream goes on from this row: an earlier one for a new log system, a later one to leave rows out. */
export async function resendFrom(actor: Actor, row: number): Promise<void> {
  await db.$transaction(async (tx) => {
    const [head] = await tx.$queryRaw<{ seq: bigint }[]>`SELECT ${LAST_SEQ} AS seq`;
    const next = Number(head?.seq) + 1;
    if (row < 1 || row > next)
      throw new Problem("invalid-request", `There is no row ${row}. Give one from 1 to ${next}.`);
    const fresh = { waitUntil: new Date(0), failures: 0, error: null, rejected: 0, rejection: null };
    await tx.auditStream.updateMany({ data: { sentSeq: row - 1, ...fresh } });
    await appendAudit(tx, { kind: "audit.resent", actor, data: { fromRow: row } });
  });
}
