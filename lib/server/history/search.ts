import type { AuditFilter } from "@/lib/domain/history/audit-filter";
import { exactPathTerm, pathTerm, personTerm, ruleTerm, wordTerms } from "@/lib/domain/history/search-terms";
import { db } from "../db";
import { empty, join, raw, type Sql, sql } from "../db/sql";
import { termKey } from "./keys";

const MAX_WORDS = 24;

/** Rows before or after one, by their place in the chain. Neither end counts. */
export interface Window {
  before?: bigint;
  after?: bigint;
  order: "newest" | "oldest";
  take: number;
  /** Only these rows. */
  among?: bigint[];
}

function termsOf({ q, rule, person }: AuditFilter, path: string | undefined): string[] {
  const others = [path, rule && ruleTerm(rule), person && personTerm(person)];
  return [...wordTerms(q).slice(0, MAX_WORDS), ...others].flatMap((term) => (term ? [termKey(term)] : []));
}

async function boundsOf({ from, to }: AuditFilter, { before, after }: Window): Promise<[bigint, bigint]> {
  const [first, last] = [(after ?? 0n) + 1n, (before ?? 2n ** 62n) - 1n];
  if (!from && !to) return [first, last];
  const { _min, _max } = await db.historyDay.aggregate({
    where: { day: { gte: from && new Date(from), lte: to && new Date(to) } },
    _min: { firstSeq: true },
    _max: { lastSeq: true },
  });
  const [firstOfDays, lastOfDays] = [_min.firstSeq ?? 1n, _max.lastSeq ?? 0n];
  return [firstOfDays > first ? firstOfDays : first, lastOfDays < last ? lastOfDays : last];
}

function conditionsOf(filter: AuditFilter): Sql[] {
  const { type, agent, workspace, verdict, minScore, maxScore, from, to } = filter;
  const conditions: [unknown, Sql][] = [
    [type, sql`e.category = ${type}`],
    [agent, sql`e.agent_id = ${agent}`],
    [workspace, sql`e.workspace = ${workspace?.replace(/\/+$/, "")}`],
    [verdict, sql`e.verdict = ${verdict}::verdict`],
    [minScore, sql`e.score >= ${minScore}::smallint`],
    [maxScore, sql`e.score <= ${maxScore}::smallint`],
    [from, sql`e.day >= ${from}::date`],
    [to, sql`e.day <= ${to}::date`],
  ];
  return conditions.flatMap(([given, condition]) => (given === undefined ? [] : [condition]));
}

async function searchWith(filter: AuditFilter, window: Window, path?: string): Promise<bigint[]> {
  const [first, last] = await boundsOf(filter, window);
  const within = (alias: Sql): Sql => sql`${alias}.seq BETWEEN ${first}::bigint AND ${last}::bigint`;
  const joins = termsOf(filter, path).map((term, index) => {
    const alias = raw(`t${index}`);
    return sql`JOIN history_terms ${alias} ON ${alias}.term = ${term}::bigint AND ${alias}.seq = e.seq AND ${within(alias)}`;
  });
  const among = window.among ? [sql`e.seq = ANY(${window.among.map(String)}::bigint[])`] : [];
  const rows = await db.$queryRaw<{ seq: bigint }[]>(sql`
    SELECT e.seq FROM history_entries e ${join([empty, ...joins], " ")}
    WHERE ${join([within(raw("e")), ...conditionsOf(filter), ...among], " AND ")}
    ORDER BY e.seq ${raw(window.order === "newest" ? "DESC" : "ASC")} LIMIT ${window.take}`);
  return rows.map(({ seq }) => seq);
}

/** The matching entries' places in the chain. Each filter has an index in that order, so a page reads about a page. */
export async function searchEntries(filter: AuditFilter, window: Window): Promise<bigint[]> {
  if (!filter.path) return searchWith(filter, window);
  const spellings = [...new Set([pathTerm(filter.path), exactPathTerm(filter.path)])];
  const found = await Promise.all(spellings.map((path) => searchWith(filter, window, path)));
  const direction = window.order === "newest" ? -1 : 1;
  return [...new Set(found.flat())].sort((a, b) => direction * Number(a - b)).slice(0, window.take);
}
