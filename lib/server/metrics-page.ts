import { collectDefaultMetrics, Gauge } from "prom-client";
import { isFinal, STATES } from "@/lib/domain/states";
import { OPEN_STATES } from "./commands/record";
import { query, sql } from "./db/sql";
import { metrics } from "./metrics";
import { singleton } from "./singleton";

/** These describe the whole installation, so every replica reports the same values. */
const gauges = singleton("gauges", () => {
  const registers = [metrics().registry];
  collectDefaultMetrics({ register: metrics().registry });
  const byState = { labelNames: ["state"], registers };
  return {
    open: new Gauge({ name: "caper_open_commands", help: "Commands that are not final.", ...byState }),
    oldest: new Gauge({
      name: "caper_oldest_command_seconds",
      help: "The longest stay in a state so far.",
      ...byState,
    }),
    workers: new Gauge({ name: "caper_workers_online", help: "Workers that are polling.", registers }),
  };
});

export async function metricsPage(): Promise<Response> {
  const [states, online] = await Promise.all([
    query<{ state: string; count: number; seconds: number }>(sql`
      SELECT state, count(*)::int, extract(epoch FROM now() - min(updated_at))::float8 AS seconds
      FROM commands WHERE state IN ${OPEN_STATES} GROUP BY state`),
    query<{ count: number }>(sql`SELECT count(*)::int FROM workers WHERE online_until > now()`),
  ]);
  const { open, oldest, workers } = gauges();
  for (const state of STATES.filter((candidate) => !isFinal(candidate))) {
    const row = states.find((found) => found.state === state);
    open.set({ state }, row?.count ?? 0);
    oldest.set({ state }, row?.seconds ?? 0);
  }
  workers.set(online[0]?.count ?? 0);
  const { registry } = metrics();
  return new Response(await registry.metrics(), { headers: { "content-type": registry.contentType } });
}
