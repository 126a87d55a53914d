import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { formatCount, plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { RelativeTime } from "@/components/ui/relative-time";
import { VisibleText } from "@/components/ui/visible-text";
import type { StreamStatus } from "@/lib/domain/history/views";

function Progress({ status }: { status: Extract<StreamStatus, { state: "on" }> }): ReactNode {
  const { origin, sentSeq, sentAt, waiting, error, rejected, rejection } = status;
  return (
    <>
      <p className="wrap-anywhere text-muted">
        <span className="font-mono text-ink text-xs">{origin}</span>{" "}
        {sentAt && sentSeq > 0 ? (
          <>
            took row {formatCount(sentSeq)} <RelativeTime date={sentAt} />.
          </>
        ) : (
          "has taken no row yet."
        )}{" "}
        {waiting > 0 ? `${plural(waiting, "row is", "rows are")} waiting.` : "Nothing is waiting."}
      </p>
      {error && (
        <Notice tone="warn" title="The log system is not taking rows">
          <VisibleText>{error}</VisibleText> Caper keeps trying, and goes on where it stopped.
        </Notice>
      )}
      {rejected > 0 && (
        <Notice tone="warn" title={`The log system dropped ${plural(rejected, "row")}`}>
          Last it dropped <VisibleText>{rejection ?? ""}</VisibleText> Once the cause is gone, send them again with{" "}
          <code>caper audit resend ROW</code>.
        </Notice>
      )}
    </>
  );
}

export function StreamCard({ status, className }: { status: StreamStatus; className?: string }): ReactNode {
  const isFailing = status.state !== "off" && status.error !== null;
  return (
    <Card
      title="Log stream"
      description="Sends every audit row to your log system, as OpenTelemetry logs."
      actions={
        status.state === "off" ? (
          <Badge>Off</Badge>
        ) : (
          <Badge tone={isFailing ? "warn" : "ok"}>{isFailing ? "Not sending" : "On"}</Badge>
        )
      }
      className={className}
    >
      <div className="flex flex-col gap-3">
        {status.state === "off" && (
          <p className="wrap-anywhere text-muted">
            To turn it on, start the server with <code>OTEL_EXPORTER_OTLP_ENDPOINT</code> set. It begins with row 1.
          </p>
        )}
        {status.state === "misconfigured" && (
          <Notice tone="danger" title="A setting cannot be used">
            {status.error} Correct it and restart the server. No row is lost meanwhile.
          </Notice>
        )}
        {status.state === "on" && <Progress status={status} />}
      </div>
    </Card>
  );
}
