import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import { VisibleText } from "@/components/ui/visible-text";
import { REWIND } from "@/lib/domain/review/answers";
import type { CommandView, ReportView } from "@/lib/domain/review/command-view";
import { EventSections } from "./event-sections";
import { FilesSection } from "./files-section";
import { OutputSection } from "./output-section";
import { ProcessSection } from "./process-section";

function Remarks({ title, lines }: { title: string; lines: string[] }): ReactNode {
  if (lines.length === 0) return null;
  return (
    <Notice title={title}>
      <p className="whitespace-pre-wrap text-muted">
        <VisibleText>{lines.join("\n")}</VisibleText>
      </p>
    </Notice>
  );
}

export function Evidence({ view, report }: { view: CommandView; report: ReportView }): ReactNode {
  const { id, thresholds, output, notes } = view;
  const { files, generatedFiles, folds, processes } = report;
  const outputSection = (
    <OutputSection commandId={id} streams={output} masked={report.masked} released={view.outputReleased} />
  );
  return (
    <>
      {report.filesPending && outputSection}
      {files.total + generatedFiles + folds.length > 0 && (
        <FilesSection
          key={view.reportKey}
          source={`/commands/${id}/files?report=${view.reportKey}`}
          thresholds={thresholds}
          first={files}
          generated={generatedFiles}
          folds={folds}
        />
      )}
      <EventSections report={report} />
      {processes.total > 0 && <ProcessSection {...processes} />}
      {!report.filesPending && outputSection}
      <Remarks title="Left out of the report for its size" lines={report.cuts} />
      {view.tool !== REWIND && <Remarks title="Notes for the agent" lines={notes} />}
    </>
  );
}
