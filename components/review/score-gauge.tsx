import clsx from "clsx";
import type { ReactNode } from "react";
import { scoreTone } from "@/components/ui/score";
import { TONE_TEXT } from "@/components/ui/tone";
import type { Thresholds } from "@/lib/domain/verdict";

const percent = (score: number): string => `${Math.min(score, 100)}%`;

export function ScoreGauge({ score, thresholds }: { score: number; thresholds: Thresholds }): ReactNode {
  const { hold, rollback } = thresholds;
  const bands = [
    { from: 0, to: hold, fill: "fill-ok-fill", label: `Commit below ${hold}` },
    { from: hold, to: rollback, fill: "fill-warn-fill", label: "Hold" },
    { from: rollback, to: 101, fill: "fill-danger-fill", label: `Roll back from ${rollback}` },
  ].filter(({ from, to }) => from < to);
  return (
    <div>
      <p className="flex items-baseline gap-1.5">
        <span
          className={clsx(
            "font-semibold text-3xl tabular-nums tracking-tight",
            TONE_TEXT[scoreTone(score, thresholds)],
          )}
        >
          {score}
        </span>{" "}
        <span className="text-muted">risk score</span>
      </p>
      <svg aria-hidden="true" className="mt-1 h-4 w-full overflow-visible">
        {bands.map(({ from, to, fill }) => (
          <rect
            key={fill}
            x={percent(from)}
            width={percent(Math.min(to, 100) - from)}
            y="4"
            height="8"
            rx="4"
            className={clsx(fill, "stroke-2 stroke-surface", (score < from || score >= to) && "[fill-opacity:0.3]")}
          />
        ))}
        <circle cx={percent(score)} cy="8" r="6" className="fill-ink stroke-[3] stroke-surface" />
      </svg>
      <p className="mt-1 flex justify-between gap-2 text-muted text-xs">
        {bands.map(({ label }) => (
          <span key={label}>{label} </span>
        ))}
      </p>
    </div>
  );
}
