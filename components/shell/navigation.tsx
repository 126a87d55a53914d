"use client";

import clsx from "clsx";
import { ChartColumn, Inbox, ScrollText, Server, ShieldCheck, SlidersHorizontal, Users } from "lucide-react";
import Link from "next/link";
import { usePathname } from "next/navigation";
import { type ReactNode, useEffect, useRef } from "react";
import { formatCount } from "@/components/ui/format";
import { PendingMark } from "@/components/ui/pending-mark";
import { useLive } from "./live";

const PAGES = [
  { href: "/", label: "Queue", icon: Inbox, covers: /^\/($|commands\/)/ },
  { href: "/overview", label: "Overview", icon: ChartColumn, covers: /^\/overview/ },
  { href: "/audit", label: "Audit", icon: ScrollText, covers: /^\/(audit|sessions)/ },
  { href: "/tuning", label: "Tuning", icon: SlidersHorizontal, covers: /^\/tuning/, startsGroup: true },
  { href: "/policies", label: "Policies", icon: ShieldCheck, covers: /^\/policies/ },
  { href: "/team", label: "Team", icon: Users, covers: /^\/team/, startsGroup: true },
  { href: "/workers", label: "Workers", icon: Server, covers: /^\/workers/ },
];

export function Navigation(): ReactNode {
  const pathname = usePathname();
  const { heldCount } = useLive().queue;
  const strip = useRef<HTMLElement>(null);
  const place = PAGES.findIndex(({ covers }) => covers.test(pathname));
  // On a phone the pages are a strip that scrolls sideways.
  useEffect(() => {
    const link = strip.current?.children[place];
    if (link instanceof HTMLElement) strip.current?.scrollTo({ left: link.offsetLeft - window.innerWidth / 2 });
  }, [place]);

  return (
    <nav
      ref={strip}
      aria-label="Main"
      className="relative flex gap-0.5 overflow-x-auto px-2 py-1 [scrollbar-width:none] max-lg:order-1 max-lg:w-full lg:flex-1 lg:flex-col"
    >
      {PAGES.map(({ href, label, icon: Icon, startsGroup }, index) => (
        <Link
          key={href}
          href={href}
          prefetch={false}
          aria-current={index === place ? "page" : undefined}
          className={clsx(
            "flex h-8 shrink-0 items-center gap-2 rounded-md px-2 font-medium sm:px-2.5 text-muted hover:bg-hover hover:text-ink",
            "aria-[current]:bg-hover aria-[current]:text-ink",
            startsGroup && "lg:mt-3",
          )}
        >
          <Icon className="max-sm:hidden" />
          {label}
          {href === "/" && heldCount > 0 && (
            <span className="ml-auto rounded bg-warn-soft px-1.5 text-warn text-xs tabular-nums leading-5">
              {formatCount(heldCount)}
              <span className="sr-only"> held</span>
            </span>
          )}
          <PendingMark />
        </Link>
      ))}
    </nav>
  );
}
