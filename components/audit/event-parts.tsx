import { ShieldAlert } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { formatMoment } from "@/components/ui/format";
import { VERDICT_LOOK } from "@/components/ui/state-badge";
import { VisibleText } from "@/components/ui/visible-text";
import { listOf } from "@/lib/domain/common/wording";
import { factsOf } from "@/lib/domain/history/describe-event";
import { outcomeOf } from "@/lib/domain/history/outcome";
import type { CommandSummary, EventView } from "@/lib/domain/history/views";
import { REWIND } from "@/lib/domain/review/answers";
import { Clamped } from "./clamped";

export function Moment({ at, timeOnly }: { at: Date; timeOnly?: boolean }): ReactNode {
  return (
    <time dateTime={at.toISOString()} title={at.toISOString()} className="whitespace-nowrap tabular-nums">
      {formatMoment(at).slice(timeOnly ? 11 : 0)}
    </time>
  );
}

export function CommandLink({
  command,
}: {
  command: Pick<CommandSummary, "id" | "text"> & { tool?: string | null };
}): ReactNode {
  return (
    <Link
      href={`/commands/${command.id}`}
      prefetch={false}
      className="block min-w-0 truncate font-mono text-xs leading-6 hover:text-accent hover:underline"
    >
      {command.tool && command.tool !== REWIND && <Badge className="mr-1.5 align-middle">Tool</Badge>}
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

export function EventVerdict({ event }: { event: EventView }): ReactNode {
  const outcome = outcomeOf(event);
  return outcome && <Badge tone={VERDICT_LOOK[outcome.like].tone}>{outcome.label}</Badge>;
}

/** `parts` are what is stored of a command otherwise than the audit chain says. */
export function Altered({ parts }: { parts: string[] }): ReactNode {
  return (
    parts.length > 0 && (
      <p className="flex gap-1 font-medium text-danger text-xs">
        <ShieldAlert className="mt-0.5 size-3.5!" />
        Altered: the audit chain does not match its {listOf(parts)}.
      </p>
    )
  );
}

/** In observe-only mode: the verdict that was recorded and not applied. */
export function ObservedVerdict({ command: { observeOnly, verdict } }: { command: CommandSummary }): ReactNode {
  if (!observeOnly || verdict === null || verdict === "commit") return null;
  return <Badge tone={VERDICT_LOOK[verdict].tone}>Would {VERDICT_LOOK[verdict].label.toLowerCase()}</Badge>;
}

export function Why({ children }: { children: string | null }): ReactNode {
  return (
    children && (
      <Clamped>
        <VisibleText>{children}</VisibleText>
      </Clamped>
    )
  );
}

export function Facts({ event }: { event: EventView }): ReactNode {
  const facts = factsOf(event);
  const version = event.kind.startsWith("policy.") ? event.data.version : event.data.policyVersion;
  if (facts.length === 0 && typeof version !== "number") return null;
  return (
    <Clamped>
      {typeof version === "number" && (
        <span className="mr-3">
          <PolicyLink version={version} />
        </span>
      )}
      {facts.map(([name, value]) => (
        <span key={name} className="mr-2">
          <VisibleText>{name}</VisibleText>{" "}
          <span className="text-ink">
            <VisibleText oneLine>{value}</VisibleText>
          </span>{" "}
        </span>
      ))}
    </Clamped>
  );
}
