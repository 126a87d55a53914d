import Link from "next/link";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { formatMoment } from "@/components/ui/format";
import { VERDICT_LOOK, VerdictBadge } from "@/components/ui/state-badge";
import { VisibleText } from "@/components/ui/visible-text";
import { factsOf } from "@/lib/domain/history/describe-event";
import type { CommandSummary, EventView } from "@/lib/domain/history/views";
import type { Verdict } from "@/lib/domain/verdict";

export function Moment({ at, timeOnly }: { at: Date; timeOnly?: boolean }): ReactNode {
  return (
    <time dateTime={at.toISOString()} title={at.toISOString()} className="whitespace-nowrap tabular-nums">
      {formatMoment(at).slice(timeOnly ? 11 : 0)}
    </time>
  );
}

export function CommandLink({ command }: { command: Pick<CommandSummary, "id" | "text"> }): ReactNode {
  return (
    <Link
      href={`/commands/${command.id}`}
      prefetch={false}
      className="block min-w-0 truncate font-mono text-xs leading-6 hover:text-accent hover:underline"
    >
      <VisibleText oneLine>{command.text}</VisibleText>
    </Link>
  );
}

export function PolicyLink({ version }: { version: number }): ReactNode {
  return (
    <Link href={`/policies/versions/${version}`} prefetch={false} className="link whitespace-nowrap">
      policy v{version}
    </Link>
  );
}

const isVerdict = (value: unknown): value is Verdict => typeof value === "string" && Object.hasOwn(VERDICT_LOOK, value);

export function EventVerdict({ event }: { event: EventView }): ReactNode {
  return isVerdict(event.data.verdict) && <VerdictBadge verdict={event.data.verdict} />;
}

/** In observe-only mode: the verdict that was recorded and not applied. */
export function ObservedVerdict({ command: { observeOnly, verdict } }: { command: CommandSummary }): ReactNode {
  if (!observeOnly || verdict === null || verdict === "commit") return null;
  return <Badge tone={VERDICT_LOOK[verdict].tone}>Would {VERDICT_LOOK[verdict].label.toLowerCase()}</Badge>;
}

export function Why({ children }: { children: string | null }): ReactNode {
  return (
    children && (
      <p className="wrap-anywhere line-clamp-2 text-muted text-xs">
        <VisibleText>{children}</VisibleText>
      </p>
    )
  );
}

export function Facts({ event }: { event: EventView }): ReactNode {
  const facts = factsOf(event);
  const version = event.kind.startsWith("policy.") ? event.data.version : event.data.policyVersion;
  if (facts.length === 0 && typeof version !== "number") return null;
  return (
    <p className="wrap-anywhere flex flex-wrap gap-x-3 text-muted text-xs">
      {typeof version === "number" && <PolicyLink version={version} />}
      {facts.map(([name, value]) => (
        <span key={name}>
          <VisibleText>{name}</VisibleText>{" "}
          <span className="text-ink">
            <VisibleText oneLine>{value.slice(0, 200)}</VisibleText>
          </span>
        </span>
      ))}
    </p>
  );
}
