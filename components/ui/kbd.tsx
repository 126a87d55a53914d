import type { ReactNode } from "react";

const KEY =
  "inline-flex h-4.5 min-w-4.5 items-center justify-center rounded border border-current/25 px-1 font-sans text-[11px]";

export function Kbd({ children }: { children: string }): ReactNode {
  return <kbd className={KEY}>{children}</kbd>;
}

/** A shortcut's key inside its button: no part of the button's name, and left out on a phone. */
export function KeyHint({ children }: { children: string }): ReactNode {
  return (
    <span aria-hidden className="-mr-1 ml-0.5 flex max-md:hidden">
      <Kbd>{children}</Kbd>
    </span>
  );
}
