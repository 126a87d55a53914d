import clsx from "clsx";
import type { ComponentProps, ReactNode } from "react";

// Not every browser lets the keyboard reach a scrolling box by itself.
const FOCUSABLE = { tabIndex: 0 };

export function ScrollRegion({ label, className, ...props }: ComponentProps<"section"> & { label: string }): ReactNode {
  return (
    <section
      aria-label={label}
      className={clsx("relative overflow-auto focus-visible:-outline-offset-2", className)}
      {...FOCUSABLE}
      {...props}
    />
  );
}
