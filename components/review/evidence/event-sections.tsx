import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { formatBytes, formatCount } from "@/components/ui/format";
import type { Tone } from "@/components/ui/tone";
import { VisibleText } from "@/components/ui/visible-text";
import { excerpt } from "@/lib/domain/common/excerpt";
import { type Connection, formatDestination } from "@/lib/domain/network/connection";
import type { SecretEvent } from "@/lib/domain/report";
import type { Listed, ReportView } from "@/lib/domain/review/command-view";
import { factsOf } from "@/lib/domain/review/reach";
import type { EvidenceLink as Link } from "@/lib/domain/review/summary";
import { EvidenceItem, EvidenceLink } from "./evidence-link";

interface EventLook {
  label: string;
  tone: Tone;
  subject: string;
  details?: (string | false | undefined)[];
  irreversible?: boolean;
}

interface EventCardProps<Row> {
  id: string;
  title: string;
  events: Listed<Row>;
  describe: (row: Row) => EventLook;
}

function EventCard<Row extends { id: string; by?: Link }>({
  id,
  title,
  events,
  describe,
}: EventCardProps<Row>): ReactNode {
  const { rows, total } = events;
  if (total === 0) return null;
  return (
    <Card id={id} title={title} flush>
      <ul className="divide-y">
        {rows.map((row) => {
          const { label, tone, subject, details = [], irreversible } = describe(row);
          return (
            <EvidenceItem key={row.id} id={row.id} className="flex gap-3 px-4 py-2 text-xs leading-6">
              <span className="flex min-w-18 shrink-0 pt-0.5">
                <Badge tone={tone}>{label}</Badge>
              </span>
              <p className="wrap-anywhere flex min-w-0 flex-wrap items-center gap-x-3 text-muted">
                <code className="font-medium text-ink">
                  <VisibleText oneLine>{subject}</VisibleText>
                </code>
                {irreversible && <Badge tone="danger">Irreversible</Badge>}
                <span className="empty:hidden">
                  <VisibleText oneLine>{details.filter(Boolean).join(" · ")}</VisibleText>
                </span>
                {row.by && (
                  <span className="min-w-0">
                    By <EvidenceLink {...row.by} quiet />
                  </span>
                )}
              </p>
            </EvidenceItem>
          );
        })}
      </ul>
      {total > rows.length && (
        <p className="border-t px-4 py-2 text-muted text-xs">
          The other {formatCount(total - rows.length)} are in the downloaded report.
        </p>
      )}
    </Card>
  );
}

const SECRET_USES: Record<SecretEvent["kind"], Pick<EventLook, "label" | "tone">> = {
  read: { label: "Read", tone: "neutral" },
  printed: { label: "Printed", tone: "warn" },
  copied: { label: "Copied", tone: "danger" },
};

const OUTCOMES: Record<Connection["outcome"], Pick<EventLook, "label" | "tone">> = {
  allowed: { label: "Allowed", tone: "ok" },
  denied: { label: "Denied", tone: "danger" },
  failed: { label: "Failed", tone: "neutral" },
  blocked: { label: "No route", tone: "neutral" },
  pending: { label: "Asked", tone: "warn" },
};

function describeSecret({ kind, source, destination, encoding }: SecretEvent): EventLook {
  return { ...SECRET_USES[kind], subject: destination ? `${source} → ${destination}` : source, details: [encoding] };
}

function describeConnection(connection: Connection): EventLook {
  const { via, access, moreReads, outcome, method, url, reason, bytesSent, bytesReceived, irreversible } = connection;
  const traffic = `${formatBytes(bytesSent)} sent, ${formatBytes(bytesReceived)} received`;
  const details = [
    via === "listen" ? "A job's port" : access && { read: "Reading", write: "Writing" }[access],
    url && `${method ?? ""} ${excerpt(url, 500)}`,
    moreReads !== undefined && `and ${moreReads} more reads`,
    ...factsOf(connection),
    traffic,
    reason,
  ];
  return { ...OUTCOMES[outcome], subject: formatDestination(connection), details, irreversible };
}

/** The effects that are not changes to files. */
export function EventSections({ report }: { report: ReportView }): ReactNode {
  const variables = report.environment.map((variable) => ({ ...variable, id: `variable-${variable.name}` }));
  const functions = report.functions.map((defined) => ({ ...defined, id: `function-${defined.name}` }));
  return (
    <>
      <EventCard id="secrets" title="Secrets" events={report.secrets} describe={describeSecret} />
      <EventCard id="network" title="Network" events={report.network} describe={describeConnection} />
      <EventCard
        id="git"
        title="Git"
        events={report.git}
        describe={({ kind, summary }) => ({ label: kind.replace(/[-_]/g, " "), tone: "neutral", subject: summary })}
      />
      <EventCard
        id="environment"
        title="Variables for the session's next command"
        events={{ rows: variables, total: variables.length }}
        describe={({ name, value }) => ({
          label: value === null ? "Unset" : "Set",
          tone: "neutral",
          subject: value === null ? name : `${name}=${excerpt(value, 1000)}`,
        })}
      />
      <EventCard
        id="functions"
        title="Shell functions for the session's next command"
        events={{ rows: functions, total: functions.length }}
        describe={({ name, shadows }) => ({
          label: "Defined",
          tone: shadows ? "warn" : "neutral",
          subject: name,
          details: [shadows && "Runs in place of the program of this name"],
        })}
      />
    </>
  );
}
