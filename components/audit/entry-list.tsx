import Link from "next/link";
import type { ReactNode } from "react";
import { Score } from "@/components/ui/score";
import { StateBadge } from "@/components/ui/state-badge";
import { VisibleText } from "@/components/ui/visible-text";
import { baseName } from "@/lib/domain/common/paths";
import { titleOf } from "@/lib/domain/history/describe-event";
import type { EntryView } from "@/lib/domain/history/views";
import { Altered, CommandLink, EventVerdict, Facts, Moment, ObservedVerdict, PolicyLink, Why } from "./event-parts";

const COLUMNS = "grid grid-cols-[1fr_auto] gap-x-4 px-4 md:grid-cols-[8.5rem_minmax(0,1fr)_10rem_8.5rem]";

function Entry({ entry }: { entry: EntryView }): ReactNode {
  const { command } = entry;
  const own = entry.kind === "command.submitted" ? command : null;
  return (
    <li className={`${COLUMNS} border-b py-2 last:border-b-0 hover:bg-subtle`}>
      <div className="flex items-baseline gap-x-2 text-muted text-xs md:flex-col">
        <span className="leading-6">
          <Moment at={entry.at} />
        </span>
        <span title={`SHA-256 ${entry.hash}`}>row {entry.seq}</span>
      </div>
      <div className="min-w-0 max-md:order-1 max-md:col-span-2">
        <div className="flex items-baseline gap-x-2 max-md:flex-wrap">
          {!own && <span className="shrink-0 font-medium leading-6">{titleOf(entry.kind)}</span>}
          {command && <CommandLink command={command} />}
        </div>
        <Altered parts={entry.altered} />
        <Why>{own ? own.reason : entry.reason}</Why>
        {!own && <Facts event={entry} />}
      </div>
      <div className="flex min-w-0 items-baseline gap-x-2 text-xs max-md:order-2 max-md:col-span-2 md:flex-col">
        <span
          className="relative max-w-full truncate leading-6"
          title={[entry.actorName, entry.actorEmail].filter(Boolean).join(", ")}
        >
          <span className="text-muted md:sr-only">by </span>
          <VisibleText oneLine>{entry.actorName}</VisibleText>
        </span>
        {command && (
          <span className="flex max-w-full gap-1 text-muted">
            <Link
              href={`/sessions/${command.sessionId}?until=${command.id}#${command.id}`}
              prefetch={false}
              className="link"
            >
              Session
            </Link>
            <span className="truncate" title={command.workspace}>
              in <VisibleText oneLine>{baseName(command.workspace)}</VisibleText>
            </span>
          </span>
        )}
      </div>
      <div className="flex flex-col items-end gap-0.5 pt-0.5 text-xs">
        {own ? (
          <>
            <span className="flex gap-1.5">
              <StateBadge state={own.state} />
              <Score score={own.score} />
            </span>
            <ObservedVerdict command={own} />
            <span className="max-md:hidden">
              {own.policyVersion !== null && <PolicyLink version={own.policyVersion} />}
            </span>
          </>
        ) : (
          <EventVerdict event={entry} />
        )}
      </div>
    </li>
  );
}

export function EntryList({ entries }: { entries: EntryView[] }): ReactNode {
  return (
    <>
      <div
        aria-hidden
        className={`${COLUMNS} h-8 items-center border-b bg-subtle font-medium text-muted text-xs max-md:hidden`}
      >
        <span>When (UTC)</span>
        <span>What and why</span>
        <span>Who</span>
        <span className="text-right">Outcome</span>
      </div>
      <ol aria-label="Audit history">
        {entries.map((entry) => (
          <Entry key={entry.seq} entry={entry} />
        ))}
      </ol>
    </>
  );
}
