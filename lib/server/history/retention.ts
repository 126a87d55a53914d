import { z } from "zod";
import { DAY_MS } from "@/lib/domain/history/days";
import { isFinal, STATES } from "@/lib/domain/states";
import { type Actor, appendAudit, SYSTEM } from "../audit/append";
import { db } from "../db";
import { indexHistory } from "./indexer";

const BATCH = 2000;

export const retentionSchema = z.coerce
  .number("Retention must be a whole number of days")
  .int()
  .min(1, "Retention must be at least 1 day")
  .max(36_500, "Retention must be at most 36,500 days");

export async function retentionDays(): Promise<number | null> {
  return (await db.historyState.findFirstOrThrow()).retentionDays;
}

export async function setRetention(actor: Actor, days: number | null): Promise<void> {
  await db.$transaction(async (tx) => {
    await tx.historyState.updateMany({ data: { retentionDays: days } });
    await appendAudit(tx, { kind: "retention.changed", actor, data: { days } });
  });
}

/**
 * Drops the reports and output of commands that ended long ago. The chain holds only their hashes, so it stays whole,
 * and paths are indexed first, so they can still be searched. Returns how many were dropped.
 */
export async function applyRetention(): Promise<number> {
  const days = await retentionDays();
  if (days === null) return 0;
  await indexHistory(Number.POSITIVE_INFINITY);
  const before = new Date(Date.now() - days * DAY_MS);
  let total = 0;
  for (;;) {
    const dropped = await db.$transaction(async (tx) => {
      const old = await tx.commandReport.findMany({
        where: {
          createdAt: { lt: before },
          command: { state: { in: STATES.filter(isFinal) }, finishedAt: { lt: before } },
        },
        select: { commandId: true },
        take: BATCH,
      });
      const commandId = { in: old.map((report) => report.commandId) };
      const { count } = await tx.commandReport.deleteMany({ where: { commandId } });
      if (count === 0) return 0;
      await tx.scoredCommand.updateMany({ where: { commandId, awaitsCheck: true }, data: { awaitsCheck: false } });
      await appendAudit(tx, { kind: "retention.applied", actor: SYSTEM, data: { reports: count, days } });
      return count;
    });
    total += dropped;
    if (dropped < BATCH) return total;
  }
}
