import { categoryOf, readData } from "@/lib/domain/history/audit-kinds";
import { titleOf } from "@/lib/domain/history/describe-event";
import { outcomeOf } from "@/lib/domain/history/outcome";
import type { AuditEvent } from "@/lib/generated/prisma/client";
import manifest from "@/package.json";

const INFO = { severityNumber: 9, severityText: "INFO" };
const WARN = { severityNumber: 13, severityText: "WARN" };
const NOTABLE = /(failed|denied|held|missing|lost|late_outcome)$/;

type Attributes = Record<string, string | number | bigint | null | undefined>;

function keyValues(attributes: Attributes): object[] {
  return Object.entries(attributes).flatMap(([key, value]) => {
    if (value === null || value === undefined) return [];
    return { key, value: typeof value === "string" ? { stringValue: value } : { intValue: String(value) } };
  });
}

const nanoseconds = (ms: number): string => String(BigInt(Math.max(0, ms) || 0) * 1_000_000n);

/** It holds the whole row, so the chain can be checked at the other end, and nothing of the command that is not in it. */
function logRecordOf(event: AuditEvent, now: number): object {
  const { kind, actorName, reason } = event;
  const data = readData(event.data);
  const outcome = outcomeOf({ kind, data });
  const headline = `${titleOf(kind)}${outcome ? `: ${outcome.label}` : ""} (${actorName})`;
  return {
    timeUnixNano: nanoseconds(Number(event.at)),
    observedTimeUnixNano: nanoseconds(now),
    ...(NOTABLE.test(kind) || (outcome?.verdict ?? "commit") !== "commit" ? WARN : INFO),
    eventName: `caper.${kind}`,
    body: { stringValue: reason ? `${headline}. ${reason}` : headline },
    attributes: keyValues({
      // For log systems from before a record had a field for its name.
      "event.name": `caper.${kind}`,
      "log.record.uid": event.hash,
      "caper.audit.seq": event.seq,
      "caper.audit.kind": kind,
      "caper.audit.category": categoryOf(kind) ?? "command",
      "caper.audit.reason": reason,
      "caper.audit.data": event.data,
      "caper.audit.previous_hash": event.previousHash,
      "caper.audit.hash": event.hash,
      "caper.actor.type": event.actorType,
      "caper.actor.id": event.actorId,
      "caper.actor.name": actorName,
      "caper.command.id": event.commandId,
      "caper.outcome": outcome?.label,
      "caper.verdict": outcome?.verdict,
      "caper.score": Number.isInteger(data.score) ? Number(data.score) : undefined,
    }),
  };
}

/** An `ExportLogsServiceRequest`, in OTLP's JSON form. */
export function logsRequest(events: AuditEvent[], resource: Record<string, string>): object {
  const now = Date.now();
  const { version } = manifest;
  return {
    resourceLogs: [
      {
        resource: { attributes: keyValues({ "service.version": version, ...resource }) },
        scopeLogs: [
          { scope: { name: "caper.audit", version }, logRecords: events.map((one) => logRecordOf(one, now)) },
        ],
      },
    ],
  };
}
