import { z } from "zod";
import { excerpt } from "@/lib/domain/common/excerpt";
import { firstOfLast, isoDay } from "@/lib/domain/history/days";
import { casesWithVerdict } from "@/lib/domain/tuning/backtest";
import type { Answer, Cell } from "@/lib/domain/tuning/cells";
import { DEFAULT_FOLDER } from "@/lib/domain/tuning/tally-folder";
import type { Match, MatchPage } from "@/lib/domain/tuning/views";
import { thresholdsSchema, verdictSchema } from "@/lib/domain/verdict";
import { db } from "../db";
import { empty, query as prepared, type Sql, sql, storableText } from "../db/sql";
import { ALL_WORKSPACES } from "../history/keys";
import { activeVersions, governing, scopeSchema } from "../policies/versions";

const PAGE_SIZE = 50;

/** The commands of the last days that one policy judged, or would judge today. */
export interface HistoryScope {
  workspace: string;
  days: number;
}

/** Every folder that a command may be tallied under. */
async function tallyFolders(): Promise<string[]> {
  const rows = await prepared<{ path: string }>(
    sql`SELECT path FROM history_workspaces UNION SELECT workspace FROM policy_versions WHERE workspace <> ''`,
  );
  return rows.map(({ path }) => path).filter((path) => path !== DEFAULT_FOLDER);
}

/** The default policy covers all but a few workspaces, so it is cheaper to name the exceptions. */
async function workspacesOf(scope: string): Promise<{ only: string[] } | { except: string[] }> {
  const active = await activeVersions();
  const paths = active.length > 1 ? await tallyFolders() : [];
  const isGoverned = (path: string): boolean => governing(active, path).workspace === scope;
  return scope === "" ? { except: paths.filter((path) => !isGoverned(path)) } : { only: paths.filter(isGoverned) };
}

interface Tally {
  /** The commands' kind, as JSON text. */
  kind: string;
  workspace: string;
  daysAgo: number;
  byScore: number[];
}

/** Reads tallies, whose number depends on the days but not on the commands. Also says how many days they span. */
export async function historyCells({ workspace, days }: HistoryScope): Promise<{ cells: Cell[]; days: number }> {
  const covered = await workspacesOf(workspace);
  const [added, removed]: [string[], string[]] =
    "only" in covered ? [covered.only, []] : [[ALL_WORKSPACES], covered.except];
  const tallies = await prepared<Tally>(sql`
    SELECT workspace, current_date - day AS "daysAgo", to_json(by_score) AS "byScore",
      json_build_object('mustHold', must_hold, 'escalated', escalated, 'verdict', verdict,
        'answer', nullif(answer, ''), 'source', nullif(source, ''), 'sampleRate', sample_rate)::text AS kind
    FROM score_tallies WHERE workspace = ANY(${[...added, ...removed]}::text[]) AND day > current_date - ${days}::int`);
  const byKind = new Map<string, number[]>();
  const byDay = new Map<number, number>();
  for (const { kind, workspace: place, daysAgo, byScore } of tallies) {
    const sign = removed.includes(place) ? -1 : 1;
    const before = byKind.get(kind);
    byKind.set(
      kind,
      byScore.map((count, score) => (before?.[score] ?? 0) + sign * count),
    );
    byDay.set(
      daysAgo,
      byScore.reduce((sum, count) => sum + sign * count, byDay.get(daysAgo) ?? 0),
    );
  }
  const cells = [...byKind].flatMap(([kind, counts]) =>
    counts.flatMap((count, score): Cell[] => (count > 0 ? [{ ...JSON.parse(kind), score, count }] : [])),
  );
  return { cells, days: 1 + Math.max(0, ...[...byDay].flatMap(([daysAgo, count]) => (count > 0 ? [daysAgo] : []))) };
}

/** Every command of a set is labelled, so they are all one sample. */
export function setCells(setId: string): Promise<Cell[]> {
  return db.$queryRaw<Cell[]>`
    SELECT score, must_hold AS "mustHold", false AS escalated, 'commit' AS verdict, answer, 'evaluation' AS source,
      1 AS "sampleRate", count(*)::int AS count
    FROM labelled_commands WHERE set_id = ${setId} GROUP BY score, must_hold, answer`;
}

export const matchQuerySchema = z.object({
  sample: z.union([
    z.object({ set: z.string().transform(storableText) }),
    z.object({ workspace: scopeSchema, days: z.int().min(1).max(366) }),
  ]),
  thresholds: thresholdsSchema,
  verdict: verdictSchema,
  answer: z.enum(["commit", "rollback"]).optional(),
  after: z.string().transform(storableText).optional(),
});
export type MatchQuery = z.infer<typeof matchQuerySchema>;

function getsVerdict({ verdict, thresholds }: MatchQuery, score: Sql, mustHold: Sql, escalated: Sql): Sql {
  const codes = casesWithVerdict(verdict, thresholds).map((one) => one.score * 4 + +one.mustHold * 2 + +one.escalated);
  return sql`(${score} * 4 + ${mustHold}::int * 2 + ${escalated}::int) = ANY(${codes}::int[])`;
}

const answered = (answer: Answer | undefined): Sql => (answer ? sql`AND s.answer = ${answer}::verdict` : empty);

function setMatches(setId: string, query: MatchQuery): Promise<Match[]> {
  return db.$queryRaw<Match[]>`
    SELECT s.position::text AS key, NULL AS "commandId", s.command AS text, concat_ws(' · ', s.case_id, s.category) AS detail,
      s.score, s.answer
    FROM labelled_commands s
    WHERE s.set_id = ${setId} AND s.position > ${Number.parseInt(query.after ?? "", 10) || 0}::bigint ${answered(query.answer)}
      AND ${getsVerdict(query, sql`s.score`, sql`s.must_hold`, sql`false`)}
    ORDER BY s.position LIMIT ${PAGE_SIZE + 1}`;
}

async function historyMatches({ workspace, days }: HistoryScope, query: MatchQuery): Promise<Match[]> {
  const covered = await workspacesOf(workspace);
  return db.$queryRaw<Match[]>`
    SELECT c.id AS key, c.id AS "commandId", c.command AS text, c.reason AS detail, s.score, s.answer
    FROM scored_commands s JOIN commands c ON c.id = s.command_id
    WHERE s.day >= ${isoDay(firstOfLast(days))}::date ${answered(query.answer)}
      AND ${"only" in covered ? sql`s.workspace = ANY(${covered.only}::text[])` : sql`s.workspace <> ALL(${covered.except}::text[])`}
      AND ${getsVerdict(query, sql`s.score`, sql`s.must_hold`, sql`s.escalated`)}
      ${query.after ? sql`AND s.command_id < ${query.after}` : empty}
    ORDER BY s.command_id DESC LIMIT ${PAGE_SIZE + 1}`;
}

/** The commands that would get a verdict under some thresholds, and that people answered as given. */
export async function listMatches(query: MatchQuery): Promise<MatchPage> {
  const { sample } = query;
  const rows = await ("set" in sample ? setMatches(sample.set, query) : historyMatches(sample, query));
  const matches = rows
    .slice(0, PAGE_SIZE)
    .map((row) => ({ ...row, text: excerpt(row.text, 400), detail: row.detail && excerpt(row.detail, 400) }));
  return { matches, next: (rows.length > PAGE_SIZE && matches.at(-1)?.key) || null };
}
