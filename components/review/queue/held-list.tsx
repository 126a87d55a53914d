"use client";

import { Radio } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useRef } from "react";
import { PendingMark } from "@/components/shell/pending-mark";
import { useShortcut } from "@/components/shell/shortcuts";
import { Badge } from "@/components/ui/badge";
import { RelativeTime } from "@/components/ui/relative-time";
import { Score } from "@/components/ui/score";
import { VisibleText } from "@/components/ui/visible-text";
import type { HeldRow } from "@/lib/domain/review/live";
import { ROW_LINK } from "../command-list";
import { Looking } from "../looking";

function HeldItem({ row }: { row: HeldRow }): ReactNode {
  return (
    <Link href={`/commands/${row.id}`} prefetch={false} className={`${ROW_LINK} py-3`}>
      <Score score={row.score} tone="warn" />
      <span className="grid min-w-0 flex-1 gap-x-6 gap-y-1 sm:grid-cols-[minmax(0,1fr)_auto]">
        <span className="flex min-w-0 items-center gap-2">
          <code className="truncate font-medium">
            <VisibleText oneLine>{row.command}</VisibleText>
          </code>
          {row.connection && (
            <Badge tone="accent">
              <Radio />
              Live connection
            </Badge>
          )}
          {row.approvers.length > 0 && <Badge>Needs a second reviewer</Badge>}
        </span>
        <span className="flex min-w-0 flex-wrap items-center gap-x-4 text-xs max-sm:order-last sm:justify-end">
          <Looking commandId={row.id} />
          <span className="whitespace-nowrap">
            Waiting <RelativeTime date={row.heldAt} bare />
            {row.deadlineAt && (
              <span className="text-muted">
                {" "}
                · expires <RelativeTime date={row.deadlineAt} />
              </span>
            )}
          </span>
        </span>
        <span className="wrap-anywhere line-clamp-2 text-muted sm:line-clamp-1">
          <VisibleText oneLine>{row.why ?? ""}</VisibleText>
        </span>
        <span className="truncate text-muted text-xs leading-5 sm:max-w-64 sm:justify-self-end">
          <VisibleText oneLine>{`${row.submitter} · ${row.place}`}</VisibleText>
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
