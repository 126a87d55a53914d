"use client";

import { type ReactNode, useState } from "react";
import { formatCount, formatDuration, formatPercent } from "@/components/ui/format";
import { Legend, type Series } from "@/components/ui/legend";

const UNITS = { count: formatCount, percent: formatPercent, duration: formatDuration };
const HEIGHT = 160;

export interface Bar {
  label: string;
  /** One for each series. Null where there is nothing to measure. */
  values: (number | null)[];
}

interface BarChartProps {
  title: string;
  series: Series[];
  bars: Bar[];
  unit: keyof typeof UNITS;
}

const totalOf = (values: Bar["values"]): number => values.reduce<number>((sum, value) => sum + (value ?? 0), 0);

/** The next round number whose half is round too. */
function ceiling(value: number, unit: keyof typeof UNITS): number {
  const step = unit === "duration" ? ([3_600_000, 60_000, 1000].find((span) => value >= span) ?? 1) : 1;
  const least = Math.max(value / step, unit === "percent" ? 0.02 : 2);
  const power = 10 ** Math.floor(Math.log10(least));
  return step * power * ([1, 2, 4, 6, 8].find((factor) => factor * power >= least) ?? 10);
}

/** Stacked bars. Pointing at one shows its values; screen readers get them all as a table. */
export function BarChart({ title, series, bars, unit }: BarChartProps): ReactNode {
  const [pointed, setPointed] = useState<Bar>();
  const format = (value: number | null | undefined): string => (typeof value === "number" ? UNITS[unit](value) : "–");
  const top = ceiling(Math.max(...bars.map(({ values }) => totalOf(values))), unit);
  const width = 100 / bars.length;
  return (
    <figure className="relative flex flex-col gap-3">
      <div aria-hidden className="flex min-h-4 flex-wrap justify-between gap-x-4 text-xs">
        <Legend series={series} values={pointed?.values.map(format)} />
        <span className="font-medium">{pointed?.label}</span>
      </div>
      <div aria-hidden className="grid grid-cols-[auto_1fr] gap-x-2 gap-y-1.5 text-muted text-xs tabular-nums">
        <div className="-my-2 flex flex-col justify-between text-right">
          <span>{format(top)}</span>
          <span>{format(top / 2)}</span>
          <span>0</span>
        </div>
        <svg aria-hidden className="h-40 w-full overflow-visible" onPointerLeave={() => setPointed(undefined)}>
          {[0, HEIGHT / 2, HEIGHT].map((y) => (
            <line key={y} x2="100%" y1={y} y2={y} className="stroke-line" shapeRendering="crispEdges" />
          ))}
          {bars.map((bar, index) => (
            <g key={bar.label} onPointerEnter={() => setPointed(bar)}>
              <rect
                x={`${index * width}%`}
                width={`${width}%`}
                height={HEIGHT}
                className={pointed === bar ? "fill-ink/5" : "fill-transparent"}
              />
              {series.map(({ name, fill }, layer) => (
                <rect
                  key={name}
                  x={`${(index + 0.15) * width}%`}
                  width={`${width * 0.7}%`}
                  y={HEIGHT * (1 - totalOf(bar.values.slice(0, layer + 1)) / top)}
                  height={(HEIGHT * (bar.values[layer] ?? 0)) / top}
                  className={fill}
                />
              ))}
            </g>
          ))}
        </svg>
        <div className="col-start-2 flex justify-between">
          <span>{bars[0]?.label}</span>
          <span>{bars[Math.floor(bars.length / 2)]?.label}</span>
          <span>{bars.at(-1)?.label}</span>
        </div>
      </div>
      <div className="sr-only">
        <table>
          <caption>{title}</caption>
          <thead>
            <tr>
              <th scope="col">Day</th>
              {series.map(({ name }) => (
                <th key={name} scope="col">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {bars
              .filter(({ values }) => totalOf(values) > 0)
              .map(({ label, values }) => (
                <tr key={label}>
                  <th scope="row">{label}</th>
                  {series.map(({ name }, layer) => (
                    <td key={name}>{format(values[layer])}</td>
                  ))}
                </tr>
              ))}
          </tbody>
        </table>
      </div>
    </figure>
  );
}
