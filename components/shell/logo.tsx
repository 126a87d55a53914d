import type { ReactNode } from "react";

export function Logo(): ReactNode {
  return (
    <span className="flex items-center gap-2 font-semibold text-base tracking-tight">
      <svg viewBox="0 0 24 24" className="size-6" aria-hidden="true">
        <rect width="24" height="24" rx="6" className="fill-ink" />
        <path
          d="m6.5 8 4 4-4 4M14.5 8v8M18 8v8"
          className="fill-none stroke-2 stroke-surface"
          strokeLinecap="round"
          strokeLinejoin="round"
        />
      </svg>
      Caper
    </span>
  );
}
