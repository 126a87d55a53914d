import type { AuditFilter } from "@/lib/domain/history/audit-filter";
import { firstOfLast, isoDay } from "@/lib/domain/history/days";
import { DEFAULT_POLICY } from "@/lib/domain/policy";
import { backtest } from "@/lib/domain/tuning/backtest";
import { indexHistory } from "@/lib/server/history/indexer";
import { overviewOf } from "@/lib/server/history/overview";
import { filterChoices, pageOfEntries } from "@/lib/server/history/views";
import { loadQueueState } from "@/lib/server/review/queue-state";
import { historyCells, listMatches } from "@/lib/server/tuning/samples";
import { workspaceOf } from "@/tests/history/seed";

const MONTH = { workspace: "", days: 30 };
const EARLY_DAY = isoDay(firstOfLast(25));

const search = (filter: AuditFilter) => async (): Promise<unknown> => {
  await indexHistory();
  return Promise.all([filterChoices(), pageOfEntries(filter, {})]);
};

/** All that each page reads from the database. Rendering, which costs the same at any size, is left out. */
export const OPERATIONS: Record<string, () => Promise<unknown>> = {
  Queue: loadQueueState,
  "Audit, no filter": search({}),
  "Audit, a common word": search({ q: "npm" }),
  "Audit, a rare and a common word": search({ q: "ticket7 deploy" }),
  "Audit, a word that never occurs": search({ q: "absent" }),
  "Audit, a path": search({ path: "src/module7.ts" }),
  "Audit, person and verdict": search({ person: "person3", verdict: "rollback" }),
  "Audit, workspace and score": search({ workspace: workspaceOf(3), minScore: 60 }),
  "Audit, agent and an early day": search({ agent: "agent3", from: EARLY_DAY, to: EARLY_DAY }),
  Backtest: async () => {
    await indexHistory();
    return backtest((await historyCells(MONTH)).cells, DEFAULT_POLICY.thresholds);
  },
  "Backtest, opening a count": () =>
    listMatches({ sample: MONTH, thresholds: { hold: 60, rollback: 80 }, verdict: "commit", answer: "rollback" }),
  Overview: async () => {
    await indexHistory();
    return overviewOf(MONTH.days);
  },
};
