import clsx from "clsx";
import type { ComponentProps, ReactNode } from "react";
import { TONE_SURFACE, TONE_TEXT, type Tone } from "./tone";

export function Badge({ tone = "neutral", className, ...props }: ComponentProps<"span"> & { tone?: Tone }): ReactNode {
  return (
    <span
      className={clsx(
        "inline-flex h-5 shrink-0 items-center gap-1 whitespace-nowrap rounded border px-1.5 font-medium font-sans text-xs [&>svg]:size-3",
        TONE_SURFACE[tone],
        TONE_TEXT[tone],
        className,
      )}
      {...props}
    />
  );
}
