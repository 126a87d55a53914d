"use client";

import Link from "next/link";
import { type ReactNode, useRef } from "react";
import { useShortcut } from "@/components/shell/shortcuts";
import { Badge } from "@/components/ui/badge";
import { PendingMark } from "@/components/ui/pending-mark";
import { Score } from "@/components/ui/score";
import { VisibleText } from "@/components/ui/visible-text";
import type { HeldRow } from "@/lib/domain/review/live";
import { ROW_LINK } from "../command-list";
import { LiveBadge } from "../live-badge";
import { Looking } from "../looking";
import { Wait } from "../wait";

function HeldItem({ row }: { row: HeldRow }): ReactNode {
  return (
    <Link href={`/commands/${row.id}`} prefetch={false} className={`${ROW_LINK} py-3`}>
      <Score score={row.score} tone="warn" />
      <span className="flex min-w-0 flex-1 gap-x-6 gap-y-1 max-sm:flex-col">
        <span className="flex min-w-0 flex-1 flex-col gap-1">
          <span className="flex items-center gap-x-2 gap-y-1 max-sm:flex-wrap">
            <code className="truncate font-medium">
              <VisibleText oneLine>{row.command}</VisibleText>
            </code>
            {row.connection && <LiveBadge />}
            {row.approvers.length > 0 && <Badge>Needs a second reviewer</Badge>}
            <span className="flex max-w-56 shrink-0 empty:hidden sm:ml-auto">
              <Looking commandId={row.id} />
            </span>
          </span>
          <span className="wrap-anywhere line-clamp-2 text-muted sm:line-clamp-1">
            <VisibleText oneLine>{row.why ?? ""}</VisibleText>
          </span>
        </span>
        <span className="flex justify-between gap-x-3 gap-y-1 sm:w-44 sm:flex-col sm:text-right">
          <Wait heldAt={row.heldAt} deadlineAt={row.deadlineAt} />
          <span className="truncate text-muted text-xs leading-5">
            <VisibleText oneLine>{`${row.place} · ${row.submitter}`}</VisibleText>
          </span>
        </span>
      </span>
      <PendingMark />
    </Link>
  );
}

export function HeldList({ rows }: { rows: HeldRow[] }): ReactNode {
  const list = useRef<HTMLUListElement>(null);
  function move(step: number): void {
    const links = [...(list.current?.querySelectorAll<Element>("a") ?? [])];
    const place = document.activeElement ? links.indexOf(document.activeElement) : -1;
    const link = links[Math.max(0, place + step)];
    if (link instanceof HTMLElement) link.focus();
  }
  useShortcut("j", () => move(1));
  useShortcut("k", () => move(-1));
  return (
    <ul ref={list} aria-label="Held commands" className="divide-y">
      {rows.map((row) => (
        <li key={row.id}>
          <HeldItem row={row} />
        </li>
      ))}
    </ul>
  );
}
