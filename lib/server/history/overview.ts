import { z } from "zod";
import { groupBy } from "@/lib/domain/common/lists";
import { DAY_MS, firstOfLast, isoDay } from "@/lib/domain/history/days";
import { type Duration, MOST_EXACT_DURATIONS, middleOfBucket } from "@/lib/domain/history/durations";
import type { Answers, Day, ModelUse, Overview, Price } from "@/lib/domain/history/overview";
import type { Verdict } from "@/lib/domain/verdict";
import type { MetricTally } from "@/lib/generated/prisma/client";
import { type Actor, appendAudit } from "../audit/append";
import { db } from "../db";
import { query, raw, sql } from "../db/sql";
import { ruleTitles } from "../policies/rule-titles";
import { ALL_WORKSPACES } from "./keys";
import type { Metric } from "./measures";

const TOP_FINDINGS = 8;

const DURATION_COLUMNS = { wait: raw("waited_ms"), latency: raw("latency_ms") };

async function durationsByDay(
  tallies: MetricTally[],
  wanted: "wait" | "latency",
  first: Date,
): Promise<{ byDay: Map<string, Duration[]>; isExact: boolean }> {
  const bucketed = tallies
    .filter(({ metric, value }) => metric === wanted && value > 0)
    .map(({ day, key, value }) => ({ day: isoDay(day), ms: middleOfBucket(Number(key)), count: Number(value) }));
  const isExact = bucketed.reduce((sum, { count }) => sum + count, 0) <= MOST_EXACT_DURATIONS;
  const column = DURATION_COLUMNS[wanted];
  const durations = isExact
    ? await query<Duration & { day: string }>(sql`
        SELECT to_char(day, 'YYYY-MM-DD') AS day, ${column}::float8 AS ms, 1 AS count FROM scored_commands
        WHERE ${column} IS NOT NULL AND day >= ${isoDay(first)}::date`)
    : bucketed;
  return { byDay: groupBy(durations, ({ day }) => day), isExact };
}

export async function overviewOf(period: number): Promise<Overview> {
  const first = firstOfLast(period);
  const [verdicts, answers, metrics, prices] = await Promise.all([
    db.scoreTally.groupBy({
      by: ["day", "verdict"],
      where: { workspace: ALL_WORKSPACES, day: { gte: first } },
      _sum: { count: true },
    }),
    db.$queryRaw<Answers[]>`
      SELECT verdict, answer, source, sum(count)::int AS count FROM score_tallies
      WHERE workspace = ${ALL_WORKSPACES} AND day >= ${isoDay(first)}::date AND answer <> '' GROUP BY 1, 2, 3`,
    db.metricTally.findMany({ where: { day: { gte: first } } }),
    db.modelPrice.findMany(),
  ]);

  const [waits, latencies] = await Promise.all([
    durationsByDay(metrics, "wait", first),
    durationsByDay(metrics, "latency", first),
  ]);

  const totals = (wanted: Metric): Map<string, number> => {
    const sums = new Map<string, number>();
    for (const { metric, key, value } of metrics) {
      if (metric === wanted) sums.set(key, (sums.get(key) ?? 0) + Number(value));
    }
    return sums;
  };
  const describeDay = (time: number): Day => {
    const count = (verdict: Verdict): number =>
      verdicts.find((row) => row.day.getTime() === time && row.verdict === verdict)?._sum.count ?? 0;
    const day = isoDay(new Date(time));
    return {
      day,
      verdicts: { commit: count("commit"), hold: count("hold"), rollback: count("rollback") },
      waits: waits.byDay.get(day) ?? [],
      latencies: latencies.byDay.get(day) ?? [],
    };
  };
  const describeModel = ([model, calls]: [string, number]): ModelUse => ({
    model,
    calls,
    failures: totals("failures").get(model) ?? 0,
    inputTokens: totals("input_tokens").get(model) ?? 0,
    outputTokens: totals("output_tokens").get(model) ?? 0,
    price: prices.find((price) => price.model === model) ?? null,
  });
  const titles = await ruleTitles();
  const findings = [...totals("finding")].map(([rule, count]) => ({ rule, title: titles.get(rule) ?? rule, count }));
  return {
    days: Array.from({ length: period }, (_, index) => describeDay(first.getTime() + index * DAY_MS)),
    isExact: { waits: waits.isExact, latencies: latencies.isExact },
    answers,
    findings: findings.sort((a, b) => b.count - a.count).slice(0, TOP_FINDINGS),
    models: [...totals("calls")].map(describeModel),
  };
}

const dollars = z.coerce
  .number("must be a number")
  .min(0, "must not be negative")
  .max(100_000, "must be at most 100,000");
export const modelNameSchema = z
  .string()
  .trim()
  .regex(/^[^\p{C}]{1,200}$/u, "must be a model's name, of at most 200 characters");
export const priceSchema = z.object({ model: modelNameSchema, input: dollars, output: dollars });

export async function setPrice(actor: Actor, price: Price & { model: string }): Promise<void> {
  await db.$transaction(async (tx) => {
    await tx.modelPrice.upsert({ where: { model: price.model }, create: price, update: price });
    await appendAudit(tx, { kind: "model.priced", actor, data: { ...price } });
  });
}
