import clsx from "clsx";
import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { ChangeTally } from "@/components/ui/change-tally";
import { formatCount, plural } from "@/components/ui/format";
import { Score } from "@/components/ui/score";
import { ScrollRegion } from "@/components/ui/scroll-region";
import { VisibleText } from "@/components/ui/visible-text";
import { REWIND } from "@/lib/domain/review/answers";
import type { AssessmentView, CommandView, ReportView } from "@/lib/domain/review/command-view";
import type { FindingRow } from "@/lib/domain/review/summary";
import type { Thresholds } from "@/lib/domain/verdict";
import { EvidenceLink } from "./evidence/evidence-link";
import { LiveConnection } from "./live-connection";

const FIRST_FINDINGS = 3;

function Row({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div className="grid gap-x-4 gap-y-0.5 border-b py-2.5 first:pt-0 last:border-b-0 last:pb-0 sm:grid-cols-[6.5rem_minmax(0,1fr)]">
      <dt className="text-muted max-sm:text-xs">{label}</dt>
      <dd className="wrap-anywhere min-w-0">{children}</dd>
    </div>
  );
}

function CommandText({ command }: { command: string }): ReactNode {
  const lines = command.split("\n").length;
  return (
    <>
      <ScrollRegion label="Command" className="max-h-36 sm:-my-1 rounded-md border bg-subtle">
        <pre className="wrap-anywhere whitespace-pre-wrap px-2.5 py-[3px] font-medium">
          <VisibleText>{command}</VisibleText>
        </pre>
      </ScrollRegion>
      {(lines > 4 || command.length > 160) && (
        <p className="mt-1.5 text-muted text-xs">
          {plural(lines, "line")}, {plural(command.length, "character")}. Read it to the end.
        </p>
      )}
    </>
  );
}

function Effects({ report }: { report: ReportView }): ReactNode {
  const others = [
    { href: "#secrets", total: report.secrets.total, text: plural(report.secrets.total, "secret use") },
    { href: "#network", total: report.network.total, text: plural(report.network.total, "connection") },
    { href: "#git", total: report.git.total, text: plural(report.git.total, "git change") },
    { href: "#environment", total: report.environment.length, text: plural(report.environment.length, "variable") },
    { href: "#functions", total: report.functions.length, text: plural(report.functions.length, "function") },
    { href: "#processes", total: report.processes.total, text: plural(report.processes.total, "process", "processes") },
  ];
  return (
    <p className="flex flex-wrap gap-x-4 gap-y-1">
      {report.filesPending ? (
        <span className="text-muted">Files are listed when it ends.</span>
      ) : (
        <ChangeTally counts={report.counts} />
      )}
      {others.map(
        ({ href, total, text }) =>
          total > 0 && (
            <a key={href} href={href} className="quiet-link">
              {text}
            </a>
          ),
      )}
    </p>
  );
}

function FindingList({ findings, thresholds }: { findings: FindingRow[]; thresholds: Thresholds }): ReactNode {
  return (
    <ul className="flex flex-col gap-2">
      {findings.map(({ rule, title, score, hard, isReleasable, releasedBy, summary, links, moreLinks }) => (
        <li key={rule} className="flex gap-2.5">
          <Score score={score} thresholds={score >= thresholds.hold && !releasedBy ? thresholds : undefined} />
          <div className="min-w-0 flex-1">
            <p className="-mt-0.5 flex flex-wrap items-center gap-x-3 leading-6">
              <span title={`The rule ${rule}`} className="font-medium">
                {title}
              </span>
              {links.map((link) => (
                <EvidenceLink key={link.id} {...link} />
              ))}
              {moreLinks > 0 && <span className="text-muted text-xs">and {formatCount(moreLinks)} more</span>}
              {hard && !releasedBy && (
                <span
                  title={
                    isReleasable ? "A model can release this only by quoting the task" : "No model can lower this score"
                  }
                  className="ml-auto flex items-center gap-1 text-muted text-xs max-sm:hidden"
                >
                  <Lock className="size-3" />
                  Hard
                </span>
              )}
            </p>
            <p className="text-muted">
              <VisibleText oneLine>{summary}</VisibleText>
            </p>
            {releasedBy && (
              <p>
                The model released this, quoting the task:{" "}
                <q className="font-medium">
                  <VisibleText oneLine>{releasedBy}</VisibleText>
                </q>
              </p>
            )}
          </div>
        </li>
      ))}
    </ul>
  );
}

function Findings({ assessment, thresholds }: { assessment: AssessmentView; thresholds: Thresholds }): ReactNode {
  const { findings } = assessment;
  if (findings.length === 0) return <span className="text-muted">No rule found anything.</span>;
  const rest = findings.slice(FIRST_FINDINGS);
  return (
    <>
      <FindingList findings={findings.slice(0, FIRST_FINDINGS)} thresholds={thresholds} />
      {rest.length > 0 && (
        <details>
          <summary className="mt-1 py-1 text-muted text-xs hover:text-ink">
            {plural(rest.length, "more finding")}
          </summary>
          <FindingList findings={rest} thresholds={thresholds} />
        </details>
      )}
    </>
  );
}

function Surprises({ surprises: { rows, total } }: Pick<ReportView, "surprises">): ReactNode {
  if (total === 0) return <span className="text-muted">Nothing.</span>;
  return (
    <p className="-my-0.5 flex flex-wrap gap-x-3 text-muted leading-6">
      {rows.map((link) => (
        <EvidenceLink key={link.id} {...link} />
      ))}
      <span>{total > rows.length && `and ${formatCount(total - rows.length)} more, `}changed by a script, unasked</span>
    </p>
  );
}

function Losses({ losses: { rows, total }, live }: Pick<ReportView, "losses"> & { live: boolean }): ReactNode {
  if (total === 0) {
    return (
      <span className="text-muted">
        {live ? "Nothing yet. What you allow it to send cannot be taken back." : "Nothing."}
      </span>
    );
  }
  return (
    <ul className="-my-0.5 leading-6">
      {rows.map(({ id, label, detail }) => (
        <li key={id}>
          <EvidenceLink id={id} label={label} /> <span className="ml-1 text-danger">{detail}</span>
        </li>
      ))}
      {total > rows.length && <li className="text-danger">and {formatCount(total - rows.length)} more</li>}
    </ul>
  );
}

function labelOf({ tool }: CommandView): string {
  if (tool === null) return "Command";
  return tool === REWIND ? "Rewind" : "Tool call";
}

/** What a reviewer needs in order to decide, short enough to read without scrolling. */
export function Summary({ view }: { view: CommandView }): ReactNode {
  const { task, report, assessment, thresholds } = view;
  const model = assessment?.model;
  // Caper sees what these calls ask for, and not what comes of them.
  const isUnseen = report?.tool !== undefined && ["fetch", "mcp", "read"].includes(report.tool.kind);
  const listsFiles = report && !report.filesPending && !isUnseen;
  return (
    <dl>
      <Row label="Task">
        <ScrollRegion label="Task" className={clsx("max-h-20 whitespace-pre-wrap", !task && "text-muted")}>
          <VisibleText>{task || "None was given."}</VisibleText>
        </ScrollRegion>
        {task && report?.taskByAgent && (
          <p className="text-muted text-xs">
            The agent wrote this, or could have. It does not count as the user's consent.
          </p>
        )}
      </Row>
      <Row label={labelOf(view)}>
        <CommandText command={view.command} />
      </Row>
      {view.hold === "connection" && report?.pending && (
        <Row label="Wants to reach">
          <LiveConnection connection={report.pending} />
        </Row>
      )}
      {report && !isUnseen && (
        <Row label={report.ending === "running" ? "Effects so far" : "Effects"}>
          <Effects report={report} />
        </Row>
      )}
      {isUnseen && view.state === "held" && (
        <Row label="Effects">The call has not been made. Caper cannot see what it would do, or take that back.</Row>
      )}
      {view.tool === REWIND && view.notes.length > 0 && (
        <Row label="Not taken back">
          <p className="whitespace-pre-wrap">
            <VisibleText>{view.notes.join("\n")}</VisibleText>
          </p>
        </Row>
      )}
      {assessment?.isScored && (
        <Row label="Findings">
          <Findings assessment={assessment} thresholds={thresholds} />
        </Row>
      )}
      {listsFiles && !report.tool && (
        <Row label="Surprising">
          <Surprises surprises={report.surprises} />
        </Row>
      )}
      {listsFiles && (
        <Row label="Not recoverable">
          <Losses losses={report.losses} live={view.hold === "connection"} />
        </Row>
      )}
      {model?.error && (
        <Row label="Model's error">
          <VisibleText>{model.error}</VisibleText>
        </Row>
      )}
      {model?.reason && (
        <Row label="Model's reason">
          <p>
            <VisibleText>{model.reason}</VisibleText>
          </p>
          <p className="flex flex-wrap gap-x-3">
            {model.links.map((link) => (
              <EvidenceLink key={link.id} {...link} />
            ))}
          </p>
        </Row>
      )}
    </dl>
  );
}
