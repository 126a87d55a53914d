import clsx from "clsx";
import type { ReactNode } from "react";
import { Score } from "@/components/ui/score";
import { STATE_LOOK, StateBadge } from "@/components/ui/state-badge";
import { TONE_SURFACE, TONE_TEXT } from "@/components/ui/tone";
import { VisibleText } from "@/components/ui/visible-text";
import { categoryOf } from "@/lib/domain/history/audit-kinds";
import { titleOf } from "@/lib/domain/history/describe-event";
import type { CommandSummary, EventView } from "@/lib/domain/history/views";
import { Altered, CommandLink, EventVerdict, Facts, Moment, ObservedVerdict, Why } from "./event-parts";

type TimedCommand = CommandSummary & { steps: EventView[]; altered: string[] };

function Step({ step }: { step: EventView }): ReactNode {
  return (
    <li className="flex gap-3 text-xs">
      <span className="text-muted leading-5">
        <Moment at={step.at} timeOnly />
      </span>
      <div className="min-w-0 flex-1">
        <p className="flex min-h-5 flex-wrap items-center gap-x-2">
          <span className="font-medium">{titleOf(step.kind)}</span>
          <EventVerdict event={step} />
          <span className="wrap-anywhere text-muted">
            <VisibleText oneLine>{step.actorName}</VisibleText>
          </span>
        </p>
        <Why>{step.reason}</Why>
        <Facts event={step} />
      </div>
    </li>
  );
}

/** What stands above the first command that followed a prompt. */
export interface PromptMark {
  text: string | null;
  rewind: ReactNode;
}

function Command({ command, prompt }: { command: TimedCommand; prompt: PromptMark | undefined }): ReactNode {
  const { icon: Icon, tone } = STATE_LOOK[command.state];
  const [first] = command.steps;
  const routine =
    command.verdict === "commit" &&
    command.steps.slice(1).every(({ kind }) => kind === "network.allowed" || !categoryOf(kind));
  return (
    <li id={command.id} className="group flex gap-3">
      <div className="flex flex-col items-center">
        <span className={clsx("flex size-6 items-center justify-center rounded-full border", TONE_SURFACE[tone])}>
          <Icon className={clsx("size-3.5!", TONE_TEXT[tone])} />
        </span>
        <span className="w-px flex-1 bg-line group-last:hidden" />
      </div>
      <div className="min-w-0 flex-1 pb-2.5 group-last:pb-0">
        {prompt?.text && (
          <p className="wrap-anywhere mb-2 leading-6">
            <span className="text-muted">Task </span>
            <VisibleText>{prompt.text}</VisibleText>
          </p>
        )}
        {prompt?.rewind}
        <div className="rounded-lg border px-3 py-1.5 group-target:border-accent">
          <div className="flex flex-wrap items-center justify-between gap-x-3">
            <div className="min-w-0 grow basis-56">
              <CommandLink command={command} />
              <Altered parts={command.altered} />
            </div>
            <span className="flex items-center gap-1.5">
              <ObservedVerdict command={command} />
              <StateBadge state={command.state} />
              <Score score={command.score} />
            </span>
          </div>
          <details open={!routine}>
            <summary className="w-fit text-muted text-xs leading-6 hover:text-ink">
              {first && <Moment at={first.at} />} · {command.steps.length} audit rows
            </summary>
            <ol className="flex flex-col gap-1.5 py-1.5">
              {command.steps.map((step) => (
                <Step key={step.seq} step={step} />
              ))}
            </ol>
          </details>
        </div>
      </div>
    </li>
  );
}

interface SessionTimelineProps {
  commands: TimedCommand[];
  /** By the id of that command. */
  prompts: Map<string, PromptMark>;
}

export function SessionTimeline({ commands, prompts }: SessionTimelineProps): ReactNode {
  return (
    <ol aria-label="Timeline">
      {commands.map((command) => (
        <Command key={command.id} command={command} prompt={prompts.get(command.id)} />
      ))}
    </ol>
  );
}
