import { excerpt } from "@/lib/domain/common/excerpt";
import { REWIND } from "@/lib/domain/review/answers";
import type { HeldRow, QueueState } from "@/lib/domain/review/live";
import { findingSchema } from "@/lib/domain/verdict";
import { db } from "../db";
import { query, sql } from "../db/sql";
import { policyForReview } from "../policies/in-force";
import { firstApproval } from "./approvals";
import { ROW_FIELDS, toCommandRow } from "./command-rows";

const HELD_ROWS = 100;
const RECENT_ROWS = 10;

async function loadHeld(ids: string[]): Promise<HeldRow[]> {
  if (ids.length === 0) return [];
  const rows = await db.command.findMany({
    where: { id: { in: ids } },
    select: {
      ...ROW_FIELDS,
      hold: true,
      tool: true,
      reportHash: true,
      reason: true,
      heldAt: true,
      deadlineAt: true,
      assessment: { select: { findings: true, mustHold: true } },
      ...{ ownerId: true, policyFolders: true },
      decisions: { select: { reportHash: true } },
    },
  });
  const held = rows
    .filter(({ state }) => state === "held")
    .sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id))
    .map(async (row) => {
      const isAnswered = row.decisions.some(({ reportHash }) => reportHash === row.reportHash);
      const first = isAnswered ? await firstApproval(row, (await policyForReview(row)).policy) : null;
      const findings = findingSchema.array().parse(row.assessment?.findings ?? []);
      const why = findings.sort((a, b) => b.score - a.score)[0]?.summary ?? row.assessment?.mustHold ?? row.reason;
      return {
        ...toCommandRow(row),
        connection: row.hold === "connection",
        isRewind: row.tool === REWIND,
        reportHash: row.reportHash,
        why: why && excerpt(why, 240),
        heldAt: (row.heldAt ?? row.createdAt).toISOString(),
        deadlineAt: row.deadlineAt?.toISOString() ?? null,
        approvers: first ? [first] : [],
      };
    });
  return Promise.all(held);
}

async function loadObserveOnly(): Promise<string[]> {
  const rows = await query<{ workspace: string }>(sql`
    SELECT workspace
    FROM (SELECT DISTINCT ON (workspace) workspace, document FROM policy_versions ORDER BY workspace, version DESC) latest
    WHERE document->>'observeOnly' = 'true'`);
  return rows.map(({ workspace }) => workspace);
}

/** It reads only the held commands and the newest few, so its cost does not grow with the history. */
export async function loadQueueState(): Promise<QueueState> {
  const at = Date.now();
  const [line, recent, observeOnly] = await Promise.all([
    query<{ id: string; total: number; newest: string }>(sql`
      SELECT id, count(*) OVER ()::int AS total, first_value(id) OVER (ORDER BY held_at DESC) AS newest
      FROM commands WHERE state = 'held'
      ORDER BY hold = 'connection' DESC, held_at, id LIMIT ${HELD_ROWS}`),
    db.command.findMany({
      where: { state: { not: "held" } },
      orderBy: { id: "desc" },
      take: RECENT_ROWS,
      select: ROW_FIELDS,
    }),
    loadObserveOnly(),
  ]);
  const [first] = line;
  const held = await loadHeld(first ? [...line.map(({ id }) => id), first.newest] : []);
  return {
    at,
    heldCount: first?.total ?? 0,
    held: held.slice(0, HELD_ROWS),
    newest: held.find(({ id }) => id === first?.newest) ?? null,
    recent: recent.map(toCommandRow),
    observeOnly,
  };
}
