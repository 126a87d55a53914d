import type { ReactNode } from "react";

/** Parts of a whole, side by side. The numbers belong in the text beside it. */
export function ShareBar({ parts, whole }: { parts: { fill: string; value: number }[]; whole: number }): ReactNode {
  const percent = (some: typeof parts): string =>
    `${(100 * some.reduce((sum, { value }) => sum + value, 0)) / (whole || 1)}%`;
  return (
    <svg aria-hidden className="h-2 w-full rounded-full bg-hover">
      {parts.map((part, index) => (
        <rect
          key={part.fill}
          x={percent(parts.slice(0, index))}
          width={percent([part])}
          height="100%"
          className={part.fill}
        />
      ))}
    </svg>
  );
}
