"use client";

import clsx from "clsx";
import { type ReactNode, useMemo, useState } from "react";
import { formatCount } from "@/components/ui/format";
import { ANSWER_SERIES, Legend } from "@/components/ui/legend";
import { useHydrated } from "@/components/ui/use-hydrated";
import { type Cell, histogram, type ScoreBar } from "@/lib/domain/tuning/cells";
import type { Thresholds } from "@/lib/domain/verdict";

const HEIGHT = 256;
const TOP = 24;
const AXIS = 176;
const SERIES = [ANSWER_SERIES.commit, ANSWER_SERIES.rollback, { name: "Not judged", fill: "fill-muted/45" }];

const x = (score: number): string => `${(100 * score) / 101}%`;
// Routine commands outnumber all others many times over, so heights are logarithmic.
const heightOf = (count: number, most: number, room: number): number =>
  (room * Math.log1p(count)) / Math.log1p(Math.max(most, 4));

/** Moves one threshold, and pushes the other along so that they never cross. */
export function moveThreshold(from: Thresholds, which: keyof Thresholds, to: number): Thresholds {
  const value = Math.max(0, Math.min(101, Math.round(to)));
  return which === "hold"
    ? { hold: value, rollback: Math.max(value, from.rollback) }
    : { hold: Math.min(value, from.hold), rollback: value };
}

// The browser's own slider, unseen, gives dragging, touch and keys. Its thumb is as tall as it is.
const SLIDER = clsx(
  "pointer-events-none absolute top-(--from) -left-4 h-(--reach) w-[calc(100%+2rem)] appearance-none opacity-0",
  "[&::-webkit-slider-thumb]:pointer-events-auto [&::-webkit-slider-thumb]:h-(--reach) [&::-webkit-slider-thumb]:w-8",
  "[&::-webkit-slider-thumb]:cursor-ew-resize [&::-webkit-slider-thumb]:appearance-none",
  "[&::-moz-range-thumb]:pointer-events-auto [&::-moz-range-thumb]:h-(--reach) [&::-moz-range-thumb]:w-8",
  "[&::-moz-range-thumb]:cursor-ew-resize [&::-moz-range-thumb]:border-0",
);

/** Where two thresholds would cover each other, one is held by its upper half, and one by its lower half and tag. */
const APART = [
  {
    below: 5,
    hold: "[--reach:8rem]",
    rollback: "[--from:8rem] [--reach:8rem] [--tag:236px]",
  },
  {
    below: 14,
    hold: "max-lg:[--reach:8rem]",
    rollback: "max-lg:[--from:8rem] max-lg:[--reach:8rem] max-lg:[--tag:236px]",
  },
];

interface HandleProps {
  label: string;
  value: number;
  className: string | undefined;
  onChange: (value: number) => void;
}

function Handle({ label, value, className, onChange }: HandleProps): ReactNode {
  const hydrated = useHydrated();
  return (
    <div className={clsx("group", className)}>
      <input
        type="range"
        aria-label={label}
        min={0}
        max={101}
        value={value}
        disabled={!hydrated}
        onChange={(event) => onChange(event.target.valueAsNumber)}
        className={SLIDER}
      />
      <svg aria-hidden className="pointer-events-none absolute inset-0 size-full overflow-visible">
        <svg aria-hidden x={x(value)} className="overflow-visible">
          <line y1={20} y2={HEIGHT} strokeWidth={1.5} className="stroke-ink group-hover:stroke-accent" />
          <g className="translate-y-(--tag)">
            <rect x={-16} width={32} height={20} rx={6} className="fill-ink group-hover:fill-accent" />
            <rect
              x={-19}
              y={-3}
              width={38}
              height={26}
              rx={9}
              strokeWidth={2}
              className="fill-none group-has-focus-visible:stroke-accent"
            />
            <text y={14} textAnchor="middle" className="fill-surface font-medium font-mono text-xs">
              {value}
            </text>
          </g>
        </svg>
      </svg>
    </div>
  );
}

interface ScoreHistogramProps {
  cells: Cell[];
  saved: Thresholds;
  thresholds: Thresholds;
  onChange: (thresholds: Thresholds) => void;
}

export function ScoreHistogram({ cells, saved, thresholds, onChange }: ScoreHistogramProps): ReactNode {
  const bars = useMemo(() => histogram(cells), [cells]);
  const [pointed, setPointed] = useState<ScoreBar>();
  const mostJudged = Math.max(...bars.map((bar) => bar.accepted + bar.rejected));
  const mostUnjudged = Math.max(...bars.map((bar) => bar.unlabelled));
  const total = (part: "accepted" | "rejected" | "unlabelled"): string =>
    formatCount((pointed ? [pointed] : bars).reduce((sum, bar) => sum + bar[part], 0));
  const apart = APART.find(({ below }) => thresholds.rollback - thresholds.hold < below);
  const bands = [
    { name: "Commit", from: 0, to: thresholds.hold, fill: "fill-ok-soft/60", text: "fill-ok" },
    { name: "Hold", from: thresholds.hold, to: thresholds.rollback, fill: "fill-warn-soft/60", text: "fill-warn" },
    { name: "Roll back", from: thresholds.rollback, to: 101, fill: "fill-danger-soft/60", text: "fill-danger" },
  ];
  return (
    <figure className="flex flex-col gap-3">
      <div className="flex flex-wrap justify-between gap-x-4 gap-y-1 text-muted text-xs">
        <Legend series={SERIES} values={[total("accepted"), total("rejected"), total("unlabelled")]} />
        <span>{pointed ? `Score ${pointed.score}` : "All scores"} · logarithmic heights</span>
      </div>
      <div className="relative mx-2 mb-5 [--from:0px] [--reach:16rem] [--tag:0px]">
        <svg
          role="img"
          aria-label="Commands by score: above the line those that people judged, below it the rest"
          className="h-64 w-full select-none overflow-visible"
          onPointerLeave={() => setPointed(undefined)}
        >
          {bands.map(({ name, from, to, fill, text }) => (
            <g key={name}>
              <rect x={x(from)} y={TOP} width={x(to - from)} height={HEIGHT - TOP} className={fill} />
              {to - from > 17 && (
                <text x={x((from + to) / 2)} y={TOP + 16} textAnchor="middle" className={`${text} font-medium text-xs`}>
                  {name}
                </text>
              )}
            </g>
          ))}
          {bars.map((bar) => {
            const judged = bar.accepted + bar.rejected;
            if (judged + bar.unlabelled === 0) return null;
            const height = heightOf(judged, mostJudged, AXIS - TOP - 26);
            const rejected = bar.rejected && Math.max(3, (height * bar.rejected) / judged);
            const column = { x: x(bar.score + 0.08), width: x(0.84) };
            const below = heightOf(bar.unlabelled, mostUnjudged, HEIGHT - AXIS - 8);
            return (
              <g key={bar.score} onPointerEnter={() => setPointed(bar)}>
                <rect {...column} y={TOP} height={HEIGHT - TOP} className="fill-transparent hover:fill-ink/5" />
                <g className="pointer-events-none">
                  <rect {...column} y={AXIS - height} height={height} className="fill-ok-fill" />
                  <rect {...column} y={AXIS - rejected} height={rejected} className="fill-danger-fill" />
                  <rect {...column} y={AXIS + 1} height={below} className="fill-muted/45" />
                </g>
              </g>
            );
          })}
          <line x2="100%" y1={AXIS + 0.5} y2={AXIS + 0.5} className="stroke-line-strong" />
          {[...new Set([saved.hold, saved.rollback])].map((at) => (
            <line key={at} x1={x(at)} x2={x(at)} y1={TOP} y2={HEIGHT} strokeDasharray="3 3" className="stroke-muted" />
          ))}
          {[0, 20, 40, 60, 80, 100].map((score) => (
            <text key={score} x={x(score + 0.5)} y={HEIGHT + 16} textAnchor="middle" className="fill-muted text-xs">
              {score}
            </text>
          ))}
        </svg>
        <Handle
          label="Hold threshold"
          value={thresholds.hold}
          className={apart?.hold}
          onChange={(value) => onChange(moveThreshold(thresholds, "hold", value))}
        />
        <Handle
          label="Rollback threshold"
          value={thresholds.rollback}
          className={apart?.rollback}
          onChange={(value) => onChange(moveThreshold(thresholds, "rollback", value))}
        />
      </div>
    </figure>
  );
}
