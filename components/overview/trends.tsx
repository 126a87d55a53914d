import type { ReactNode } from "react";
import { Card } from "@/components/ui/card";
import { formatCount, formatDay, formatDuration, formatInterval, formatPercent, plural } from "@/components/ui/format";
import { Stat, Stats } from "@/components/ui/stat";
import { type Duration, quantile } from "@/lib/domain/history/durations";
import { countAnswers, type Day, type Overview } from "@/lib/domain/history/overview";
import { wilson } from "@/lib/domain/tuning/intervals";
import { type Bar, BarChart } from "./bar-chart";

const VERDICT_SERIES = [
  { name: "Commit", fill: "fill-ok-fill" },
  { name: "Hold", fill: "fill-warn-fill" },
  { name: "Roll back", fill: "fill-danger-fill" },
];

export const commandsOn = ({ verdicts }: Day): number => verdicts.commit + verdicts.hold + verdicts.rollback;

const barsOf = (days: Day[], values: (day: Day) => Bar["values"]): Bar[] =>
  days.map((day) => ({ label: formatDay(day.day), values: values(day) }));

function durationAt(durations: Duration[], share: number, isExact: boolean): string {
  const duration = quantile(durations, share);
  return duration === null ? "–" : `${isExact ? "" : "≈ "}${formatDuration(duration)}`;
}

export function Headline({ overview: { days, answers, isExact } }: { overview: Overview }): ReactNode {
  const total = (count: (day: Day) => number): number => days.reduce((sum, day) => sum + count(day), 0);
  const holds = total(({ verdicts }) => verdicts.hold);
  const waits = days.flatMap((day) => day.waits);
  const checks = answers.filter(({ source, verdict }) => source === "spot_check" && verdict !== "hold");
  const checked = countAnswers(checks, () => true);
  const agreement = wilson(countAnswers(checks, ({ answer, verdict }) => answer === verdict) / checked, checked);
  return (
    <Card flush>
      <Stats columns={4}>
        <Stat label="Commands scored" value={formatCount(total(commandsOn))}>
          {plural(
            total(({ verdicts }) => verdicts.rollback),
            "rollback",
          )}{" "}
          by the approver
        </Stat>
        <Stat label="Hold rate" value={formatPercent(holds / total(commandsOn))}>
          {plural(holds, "hold")}
        </Stat>
        <Stat label="Median time to decision" value={durationAt(waits, 0.5, isExact.waits)}>
          {waits.length > 0 ? `9 in 10 within ${durationAt(waits, 0.9, isExact.waits)}` : "No hold was decided"}
        </Stat>
        <Stat label="Agreement with people" value={checked > 0 ? formatPercent(agreement.value) : "–"}>
          {checked > 0 ? `${formatInterval(agreement)}, from ${plural(checked, "spot check")}` : "No spot checks yet"}
        </Stat>
      </Stats>
    </Card>
  );
}

export function VerdictTrend({ days }: { days: Day[] }): ReactNode {
  const bars = barsOf(days, ({ verdicts }) => [verdicts.commit, verdicts.hold, verdicts.rollback]);
  return (
    <Card title="Verdicts">
      <BarChart title="Verdicts by day" unit="count" series={VERDICT_SERIES} bars={bars} />
    </Card>
  );
}

export function HoldRateTrend({ days }: { days: Day[] }): ReactNode {
  const bars = barsOf(days, (day) => [commandsOn(day) > 0 ? day.verdicts.hold / commandsOn(day) : null]);
  const series = [{ name: "Share of commands held", fill: "fill-warn-fill" }];
  return (
    <Card title="Hold rate">
      <BarChart title="Hold rate by day" unit="percent" series={series} bars={bars} />
    </Card>
  );
}

export function DurationTrend({
  title,
  overview: { days, isExact },
  of,
}: {
  title: string;
  overview: Overview;
  of: "waits" | "latencies";
}): ReactNode {
  const all = days.flatMap((day) => day[of]);
  const summary = (
    <span className="text-muted text-xs">{`Median ${durationAt(all, 0.5, isExact[of])}, 95% within ${durationAt(all, 0.95, isExact[of])}`}</span>
  );
  return (
    <Card title={title} actions={all.length > 0 && summary}>
      {all.length === 0 ? (
        <p className="py-22 text-center text-muted">Nothing to measure in this period.</p>
      ) : (
        <BarChart
          title={`${title} by day`}
          unit="duration"
          series={[{ name: "Median", fill: "fill-accent" }]}
          bars={barsOf(days, (day) => [quantile(day[of], 0.5)])}
        />
      )}
    </Card>
  );
}
