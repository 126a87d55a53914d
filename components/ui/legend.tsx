import type { ReactNode } from "react";

export interface Series {
  name: string;
  /** A `fill-…` class. */
  fill: string;
}

export function Legend({ series, values }: { series: Series[]; values?: string[] }): ReactNode {
  return (
    <ul className="flex flex-wrap gap-x-4 gap-y-1 text-muted text-xs">
      {series.map(({ name, fill }, index) => (
        <li key={name} className="flex items-center gap-1.5">
          <svg aria-hidden className="size-2.5">
            <rect width="100%" height="100%" rx={2} className={fill} />
          </svg>
          {name}
          {values && <span className="font-medium text-ink tabular-nums">{values[index]}</span>}
        </li>
      ))}
    </ul>
  );
}

export const ANSWER_SERIES = {
  commit: { name: "Accepted", fill: "fill-ok-fill" },
  rollback: { name: "Rejected", fill: "fill-danger-fill" },
} satisfies Record<string, Series>;
