import type { ReactNode } from "react";

/** A person's initial. It is decoration: the name must be given beside it. */
export function Avatar({ name }: { name: string }): ReactNode {
  return (
    <span
      aria-hidden
      className="flex size-5 shrink-0 items-center justify-center rounded-full border border-accent/20 bg-accent-soft font-medium text-[10px] text-accent uppercase"
    >
      {/[\p{L}\p{N}]/u.exec(name)?.[0]}
    </span>
  );
}
