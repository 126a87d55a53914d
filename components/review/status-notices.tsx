import type { ReactNode } from "react";
import { formatCount } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import type { Tone } from "@/components/ui/tone";
import { VisibleText } from "@/components/ui/visible-text";
import type { Cause } from "@/lib/domain/command";
import { REWIND } from "@/lib/domain/review/answers";
import type { CommandView } from "@/lib/domain/review/command-view";
import { isFinal, type State } from "@/lib/domain/states";

const SHOWN_PATHS = 8;

interface Status {
  tone: Tone;
  title: string;
  lines?: (string | null | undefined)[];
}

const UNDER_WAY: Partial<Record<State, string>> = {
  queued: "Waiting for its worker. Nothing has run yet.",
  running: "Running in a snapshot. Your files are untouched until there is a verdict.",
  scoring: "The run has ended, and the approver is scoring its report.",
  committing: "Applying the reported changes.",
  rolling_back: "Discarding the command's changes.",
  undoing: "Restoring the files to how they were before this command.",
};

const CLEARED = "Cleared. It counts as committed once the agent's own tool has made the change.";

const CAUSES: Record<Cause, string> = {
  cancelled: "Cancelled",
  expired: "Rolled back, because nobody decided in time",
  conflict: "Not committed, because of a conflict",
  refused: "Refused by its worker",
  worker_lost: "Its worker was lost",
  fault: "Caper could not finish this command",
};

function outcome(view: CommandView): Status | undefined {
  const { state, cause, lastAnswer, reason, observeOnly, verdict, history } = view;
  const underWay = state === "committing" && view.cleared ? CLEARED : UNDER_WAY[state];
  if (underWay) return { tone: "accent", title: underWay };
  const isPostponed = history.some(({ kind }) => kind === "command.commit_postponed");
  if (state === "held" && isPostponed) return { tone: "warn", title: "Waiting for room on a disk", lines: [reason] };
  if (state === "held") return view.tool === REWIND && reason ? { tone: "accent", title: reason } : undefined;
  if (state === "undone") return { tone: "neutral", title: "Undone. Its changes to files were reversed." };

  const wanted = state === "committed" ? "commit" : "rollback";
  // Letting a connection through is no verdict on the command.
  const isVerdict = lastAnswer?.verdict === wanted && (wanted === "rollback" || lastAnswer.hold === "report");
  const by = isVerdict ? `by ${lastAnswer.names.join(" and ")}` : "automatically";
  if (state !== "committed") {
    const deed = isVerdict && lastAnswer.hold === "connection" ? "Connection denied and rolled back" : "Rolled back";
    const title = cause ? CAUSES[cause] : state === "failed" ? CAUSES.fault : `${deed} ${by}`;
    return { tone: "danger", title, lines: [reason] };
  }
  if (observeOnly && verdict !== "commit" && !isVerdict) {
    const wouldBe = verdict === "hold" ? "held" : "rolled back";
    return { tone: "warn", title: `Committed in observe-only mode. It would have been ${wouldBe}.` };
  }
  return { tone: "ok", title: `Committed ${by}` };
}

function comments({ comments: rows }: CommandView): Status | undefined {
  if (rows.length === 0) return undefined;
  const lines = rows.map(({ name, answer, comment, isTold }) =>
    isTold
      ? `${name} chose ${answer}, and told the agent: “${comment}”`
      : `${name} chose ${answer}, and wrote what the agent has not been given: “${comment}”`,
  );
  return { tone: "neutral", title: "Reviewers' comments", lines };
}

function somePaths({ rows, total }: CommandView["conflicts"]): Status["lines"] {
  const more = total - SHOWN_PATHS;
  return [...rows.slice(0, SHOWN_PATHS), more > 0 ? `and ${formatCount(more)} more` : null];
}

function conflicts({ state, conflicts: paths }: CommandView): Status | undefined {
  if (paths.total === 0) return undefined;
  const consequence = isFinal(state) ? "so nothing was applied" : "so a commit would change nothing";
  return {
    tone: "warn",
    title: `Someone else changed or is using these paths, ${consequence}`,
    lines: somePaths(paths),
  };
}

function changedReads({ changedReads: paths }: CommandView): Status | undefined {
  if (paths.total === 0) return undefined;
  const title = "Files that this command read have changed since it ran, so its results may be out of date";
  return { tone: "warn", title, lines: somePaths(paths) };
}

function cautions({
  state,
  assessment,
  report,
  reportHash,
  worker,
  thresholds,
  tool,
}: CommandView): (Status | false)[] {
  const gaps = report?.gaps ?? [];
  const mustHold = gaps.length === 0 && tool !== REWIND && assessment?.mustHold;
  // Only then did the session's history turn a rollback into this hold.
  const isEscalated = assessment?.escalated && assessment.isScored && assessment.score >= thresholds.rollback;
  return [
    gaps.length > 0 && { tone: "warn", title: "Part of this run could not be observed", lines: gaps },
    Boolean(mustHold) && { tone: "warn", title: "It cannot commit without a person", lines: [assessment?.mustHold] },
    state === "held" &&
      Boolean(isEscalated) && {
        tone: "warn",
        title: "This session has had several rollbacks in a row, so a person decides this one.",
      },
    !isFinal(state) &&
      !worker.online && {
        tone: "warn",
        title: "Its worker is offline. A verdict takes effect when the worker is back.",
      },
    reportHash !== null &&
      !report &&
      isFinal(state) && { tone: "neutral", title: "The report and output are no longer stored. The verdict remains." },
  ];
}

/** Where the command stands, and anything that limits what its report can be trusted for. */
export function StatusNotices({ view }: { view: CommandView }): ReactNode {
  return (
    <div aria-live="polite" className="flex flex-col gap-2 not-empty:pb-5">
      {[outcome(view), comments(view), conflicts(view), changedReads(view), ...cautions(view)].map(
        (status) =>
          status && (
            <Notice key={status.title} tone={status.tone}>
              <p className="font-medium">
                <VisibleText oneLine>{status.title}</VisibleText>
              </p>
              <p className="whitespace-pre-wrap">
                <VisibleText>{status.lines?.filter(Boolean).join("\n") ?? ""}</VisibleText>
              </p>
            </Notice>
          ),
      )}
    </div>
  );
}
