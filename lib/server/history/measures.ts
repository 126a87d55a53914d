import { BUCKET_GROWTH } from "@/lib/domain/history/durations";
import { raw, type Sql, sql } from "../db/sql";

/** The key is a rule, a duration's bucket or a model. */
export type Metric = "finding" | "wait" | "latency" | "calls" | "failures" | "input_tokens" | "output_tokens";

const bucketOf = (ms: string): Sql =>
  raw(`round(ln(greatest(1, ${ms})::float8) / ln(${BUCKET_GROWTH}::float8))::int::text`);

/** Rows of `metric_tallies` for rows of `scored_commands`, each counted `sign` times. */
export function measuresOf(scored: Sql, sign: 1 | -1): Sql {
  return sql`
    SELECT s.day, m.metric, m.key, ${raw(String(sign))} * sum(m.value) AS value
    FROM ${scored} s JOIN assessments a ON a.command_id = s.command_id, LATERAL (
      SELECT DISTINCT 'finding', rule, 1 FROM unnest(a.rules) AS rule
      UNION ALL SELECT 'wait', ${bucketOf("s.waited_ms")}, 1 WHERE s.waited_ms IS NOT NULL
      UNION ALL SELECT * FROM (VALUES
        ('calls', a.model, 1),
        ('failures', a.model, (a.model_score IS NULL)::int),
        ('input_tokens', a.model, coalesce(a.input_tokens, 0)),
        ('output_tokens', a.model, coalesce(a.output_tokens, 0)),
        ('latency', ${bucketOf("s.latency_ms")}, 1)) AS call WHERE a.model IS NOT NULL
    ) AS m(metric, key, value)
    GROUP BY 1, 2, 3`;
}
