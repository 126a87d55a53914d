import clsx from "clsx";
import type { ReactNode } from "react";

const COLUMNS = { 3: "sm:grid-cols-3", 4: "grid-cols-2 lg:grid-cols-4" };

/** A row of figures, for the body of a flush card. */
export function Stats({ columns, children }: { columns: keyof typeof COLUMNS; children: ReactNode }): ReactNode {
  return <dl className={clsx("grid gap-px bg-line", COLUMNS[columns])}>{children}</dl>;
}

export function Stat({ label, value, children }: { label: string; value: ReactNode; children?: ReactNode }): ReactNode {
  return (
    <div className="flex min-w-0 flex-col gap-1 bg-surface p-4">
      <dt className="font-medium text-muted text-xs">{label}</dt>
      <dd className="font-semibold text-2xl tabular-nums tracking-tight">{value}</dd>
      {children && <dd className="text-muted text-xs">{children}</dd>}
    </div>
  );
}
