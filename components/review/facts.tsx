import Link from "next/link";
import type { ReactNode } from "react";
import { formatCount, formatDuration } from "@/components/ui/format";
import { RelativeTime } from "@/components/ui/relative-time";
import { VisibleText } from "@/components/ui/visible-text";
import type { Ending } from "@/lib/domain/report";
import type { CommandView, ReportView } from "@/lib/domain/review/command-view";
import type { ModelCall } from "@/lib/domain/verdict";

const ENDINGS: Record<Ending, string> = {
  exited: "Exited",
  timeout: "Timed out",
  cancelled: "Cancelled",
  stopped: "Stopped",
  memory: "Hit the memory limit",
  processes: "Hit the process limit",
  output: "Hit the output limit",
  disk: "Hit the disk limit",
  running: "Report taken",
};

function describeRun({ ending, exitCode, durationMs }: ReportView): string {
  const outcome = ending === "exited" && exitCode !== null ? `Exit code ${exitCode}` : ENDINGS[ending];
  return `${outcome} after ${formatDuration(durationMs)}`;
}

function describeModel({ model, score, promptVersion, inputTokens, outputTokens, latencyMs }: ModelCall): string {
  const cost = `${formatCount(inputTokens + outputTokens)} tokens, ${formatDuration(latencyMs)}`;
  return `${model} ${score === null ? "failed" : `gave ${score}`} (prompt ${promptVersion}, ${cost})`;
}

function Fact({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div className="grid grid-cols-[4.5rem_minmax(0,1fr)] gap-2">
      <dt className="text-muted">{label}</dt>
      <dd className="wrap-anywhere">
        {typeof children === "string" ? <VisibleText oneLine>{children}</VisibleText> : children}
      </dd>
    </div>
  );
}

export function Facts({ view }: { view: CommandView }): ReactNode {
  const { submitter, session, worker, report, assessment } = view;
  return (
    <dl className="flex flex-col gap-1.5 text-xs leading-4.5">
      <Fact label="From">{submitter}</Fact>
      <Fact label="Folder">{view.cwd}</Fact>
      <Fact label="Session">
        <Link href={`/sessions/${session.id}`} prefetch={false} className="link">
          <VisibleText oneLine>{session.name ?? "Default session"}</VisibleText>
        </Link>
      </Fact>
      <Fact label="Worker">{`${worker.machine} (${worker.runtime})`}</Fact>
      <Fact label="Submitted">
        <RelativeTime date={view.createdAt} />
        {view.background && ", as a background job"}
      </Fact>
      {report && !report.tool && <Fact label="Run">{describeRun(report)}</Fact>}
      {assessment?.isScored && (
        <Fact label="Scored by">{assessment.model ? describeModel(assessment.model) : "Rules alone"}</Fact>
      )}
      {assessment && (
        <Fact label="Policy">{view.policyVersion ? `Version ${view.policyVersion}` : "Built-in default"}</Fact>
      )}
      {report && (
        <Fact label="Report">
          <a href={`/commands/${view.id}/download?part=report`} download className="link">
            Download as JSON
          </a>
        </Fact>
      )}
    </dl>
  );
}
