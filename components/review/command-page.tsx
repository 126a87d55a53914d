import { ChevronRight, Undo2 } from "lucide-react";
import Link from "next/link";
import type { ComponentProps, ReactNode } from "react";
import type { ActionResult } from "@/components/ui/action-form";
import { Card } from "@/components/ui/card";
import { ConfirmButton } from "@/components/ui/confirm-button";
import { StateBadge } from "@/components/ui/state-badge";
import { excerpt } from "@/lib/domain/common/excerpt";
import type { CommandView } from "@/lib/domain/review/command-view";
import { reachOf } from "@/lib/domain/review/reach";
import { can, type Role } from "@/lib/domain/roles";
import type { OpenHold } from "./answer-buttons";
import { CommandList } from "./command-list";
import { DecisionBar } from "./decision-bar";
import { Evidence } from "./evidence/evidence";
import { EvidenceProvider } from "./evidence/evidence-link";
import { Facts } from "./facts";
import { History } from "./history";
import { LiveBadge } from "./live-badge";
import { Looking } from "./looking";
import { QueueStepper } from "./queue-stepper";
import { ReviewFlow } from "./review-flow";
import { ScoreGauge } from "./score-gauge";
import { StatusNotices } from "./status-notices";
import { Summary } from "./summary";
import { Wait } from "./wait";

interface CommandPageProps {
  view: CommandView;
  viewer: { id: string; role: Role };
  decide: ComponentProps<typeof DecisionBar>["decide"];
  undo: () => Promise<ActionResult<unknown>>;
  cancel: () => Promise<ActionResult<unknown>>;
  /** Lets a reviewer say that a past verdict was wrong. */
  feedback: ReactNode;
}

function openHold(view: CommandView, { id: viewerId, role }: CommandPageProps["viewer"]): OpenHold | null {
  const { state, reportHash, firstApproval: first } = view;
  if (state !== "held" || reportHash === null) return null;
  let commitBarred: string | null = null;
  if (view.selfApprovalBarred)
    commitBarred = "This command is your own agent's, so policy lets only someone else approve it.";
  if (first?.id === viewerId) commitBarred = "You approved this. It waits for a second reviewer.";
  const effect = view.hold === "connection" ? "and the narrower of the two applies" : "and applies it";
  const note = first
    ? `${first.name} approved this. Your approval is the second, ${effect}.`
    : "At this score, policy needs two reviewers to approve. One is enough to roll back.";
  return {
    reportHash,
    connection: view.hold === "connection",
    reach: view.report?.pending && reachOf(view.report.pending),
    mayAllowAlways: view.mayBecomeRule && can(role, "editPolicy"),
    commitBarred,
    note: view.needsTwoReviewers ? note : null,
  };
}

function TopBar({ view }: { view: CommandView }): ReactNode {
  const { id, state, heldAt, deadlineAt } = view;
  return (
    <div className="top-0 z-20 flex min-h-12 flex-wrap items-center gap-x-3 gap-y-1 border-b bg-surface px-4 py-2 sm:px-8 lg:sticky">
      <div className="flex items-center gap-1 max-sm:contents">
        <Link href="/" prefetch={false} className="rounded py-0.5 text-muted hover:text-ink max-sm:hidden">
          Queue
        </Link>
        <ChevronRight className="size-3.5 text-muted max-sm:hidden" />
        <h1 className="font-medium max-sm:sr-only">
          Command <code className="font-normal text-muted text-xs max-sm:hidden">{id.slice(-8)}</code>
        </h1>
      </div>
      <StateBadge state={state} />
      {view.hold === "connection" && <LiveBadge />}
      <div className="flex min-w-0 flex-wrap items-center justify-between gap-x-4 empty:hidden max-sm:order-last max-sm:w-full sm:flex-1">
        {state === "held" && heldAt && <Wait heldAt={heldAt} deadlineAt={deadlineAt} />}
        <Looking commandId={id} />
      </div>
      <QueueStepper commandId={id} />
    </div>
  );
}

function Actions({ view, viewer, undo, cancel, feedback }: Omit<CommandPageProps, "decide">): ReactNode {
  return (
    <div className="flex flex-wrap gap-2 empty:hidden">
      {view.state === "committed" && !view.isIrreversible && can(viewer.role, "undo") && (
        <ConfirmButton
          size="sm"
          title="Undo this command?"
          description="The files it changed in the workspace go back to how they were, byte for byte. If any has changed since, nothing is touched. Network traffic cannot be taken back."
          confirm="Undo the changes"
          action={undo}
        >
          <Undo2 className="size-3.5" />
          Undo
        </ConfirmButton>
      )}
      {(view.state === "queued" || view.state === "running") && can(viewer.role, "decide") && (
        <ConfirmButton
          size="sm"
          title="Cancel this command?"
          description="It is ended and rolled back, and it will not run again."
          confirm="Cancel the command"
          action={cancel}
        >
          Cancel
        </ConfirmButton>
      )}
      {feedback}
    </div>
  );
}

export function CommandPage({ decide, ...props }: CommandPageProps): ReactNode {
  const { view, viewer } = props;
  const { id, assessment, report, earlier } = view;
  return (
    <ReviewFlow id={id} revision={view.revision}>
      <TopBar view={view} />
      <EvidenceProvider>
        <div className="mx-auto w-full max-w-400 px-4 py-5 sm:px-8">
          <StatusNotices view={view} />
          <div className="grid gap-x-8 gap-y-4 md:grid-cols-[minmax(0,1fr)_17rem] md:grid-rows-[auto_1fr]">
            <div className="empty:hidden md:col-start-2">
              {assessment?.isScored && <ScoreGauge score={assessment.score} thresholds={view.thresholds} />}
            </div>
            <div className="min-w-0 md:col-start-1 md:row-span-2 md:row-start-1">
              <Summary view={view} />
            </div>
            <div className="flex flex-col gap-4 max-md:border-t max-md:pt-4 md:col-start-2">
              <Facts view={view} />
              <Actions {...props} />
            </div>
          </div>
          <div className="mt-6 flex flex-col gap-4">
            {report && <Evidence view={view} report={report} />}
            {earlier.length > 0 && (
              <Card id="session" title="Earlier in this session" flush>
                <CommandList rows={earlier} />
              </Card>
            )}
            <History rows={view.history} />
          </div>
        </div>
      </EvidenceProvider>
      {can(viewer.role, "decide") && (
        <DecisionBar
          id={id}
          label={excerpt(view.command, 80)}
          hold={openHold(view, viewer)}
          lastAnswer={view.lastAnswer}
          decide={decide}
        />
      )}
    </ReviewFlow>
  );
}
