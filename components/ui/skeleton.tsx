import type { ReactNode } from "react";

/** Stands in for a section's content while it loads. */
export function Skeleton(): ReactNode {
  return (
    <div role="status" className="flex flex-col gap-5 motion-safe:animate-pulse">
      <span className="sr-only">Loading…</span>
      <div className="h-8 w-72 max-w-full rounded-md bg-hover" />
      <div className="h-24 rounded-lg border bg-subtle" />
      <div className="h-80 rounded-lg border bg-subtle" />
    </div>
  );
}
