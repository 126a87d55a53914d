"use client";

import Link from "next/link";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { PendingMark } from "./pending-mark";

/** The pages of one section. The first is the section's own address. */
export function Tabs({ label, tabs }: { label: string; tabs: { href: string; label: string }[] }): ReactNode {
  const path = usePathname();
  const current = tabs.findLast(({ href }) => path.startsWith(href));
  return (
    <nav aria-label={label} className="-mt-2 flex flex-wrap gap-x-4 shadow-[inset_0_-1px_var(--color-line)] sm:gap-x-5">
      {tabs.map((tab) => (
        <Link
          key={tab.href}
          href={tab.href}
          prefetch={false}
          aria-current={tab === current ? "page" : undefined}
          className="shrink-0 border-transparent border-b-2 py-2 font-medium text-muted hover:text-ink focus-visible:-outline-offset-2 aria-[current]:border-ink aria-[current]:text-ink"
        >
          {tab.label}
          <PendingMark />
        </Link>
      ))}
    </nav>
  );
}
