"use client";

import { Check, ThumbsDown, ThumbsUp } from "lucide-react";
import { type ReactNode, useState } from "react";
import { CommandLink, ObservedVerdict, Why } from "@/components/audit/event-parts";
import { ActionForm, type FormAction, SubmitButton } from "@/components/ui/action-form";
import { Button } from "@/components/ui/button";
import { ChangeTally } from "@/components/ui/change-tally";
import { Dialog } from "@/components/ui/dialog";
import { RelativeTime } from "@/components/ui/relative-time";
import { Score } from "@/components/ui/score";
import { StateBadge } from "@/components/ui/state-badge";
import { VisibleText } from "@/components/ui/visible-text";
import type { Answer } from "@/lib/domain/tuning/cells";
import type { SpotCheck } from "@/lib/domain/tuning/views";

const CHOICES = [
  { answer: "commit", label: "Should commit", icon: ThumbsUp, chosen: "aria-pressed:bg-ok-soft aria-pressed:text-ok" },
  {
    answer: "rollback",
    label: "Should roll back",
    icon: ThumbsDown,
    chosen: "aria-pressed:bg-danger-soft aria-pressed:text-danger",
  },
] as const;

function describeAnswer({ answer, authorName }: NonNullable<SpotCheck["label"]>): string {
  return `Recorded: ${authorName} says it should ${answer === "commit" ? "commit" : "roll back"}.`;
}

/** It stays in place once answered, so that the focus does too, and a slip can be put right. */
export function SpotCheckCard({ check, action }: { check: SpotCheck; action?: FormAction<Answer> }): ReactNode {
  const [replacement, setReplacement] = useState<(typeof CHOICES)[number]>();
  const close = (): void => setReplacement(undefined);
  const { label: given } = check;
  return (
    <li className="flex flex-wrap items-start gap-x-6 gap-y-2 border-b px-4 py-3 last:border-b-0">
      <div className="flex min-w-0 grow basis-80 flex-col gap-1">
        <CommandLink command={check} />
        {check.task && <Why>{`Task: ${check.task}`}</Why>}
        {check.changes.length > 0 && (
          <ul className="text-xs">
            {check.changes.map(({ kind, path }) => (
              <li key={path} className="flex gap-2">
                <span className="w-14 shrink-0 text-muted">{kind}</span>
                <span className="truncate font-mono">
                  <VisibleText oneLine>{path}</VisibleText>
                </span>
              </li>
            ))}
          </ul>
        )}
        {check.verdict !== "commit" && <Why>{check.reason}</Why>}
        <div className="mt-1 flex flex-wrap items-center gap-x-2 gap-y-1 text-muted text-xs">
          <StateBadge state={check.state} />
          <ObservedVerdict command={check} />
          <Score score={check.score} />
          <ChangeTally counts={check.counts} />
          <span className="wrap-anywhere">
            <VisibleText oneLine>{check.agentName}</VisibleText>, <RelativeTime date={check.at} />
          </span>
        </div>
      </div>
      <div className="flex flex-col gap-1 sm:items-end">
        {action && (
          <ActionForm action={action} className="max-w-sm gap-1! sm:items-end">
            <input type="hidden" name="commandId" value={check.id} />
            <div className="flex gap-2">
              {CHOICES.map((choice) => (
                <SubmitButton
                  key={choice.answer}
                  type={given ? "button" : "submit"}
                  variant="secondary"
                  name="answer"
                  value={choice.answer}
                  aria-pressed={given?.answer === choice.answer}
                  onClick={() => given && given.answer !== choice.answer && setReplacement(choice)}
                  className={choice.chosen}
                >
                  <choice.icon />
                  {choice.label}
                </SubmitButton>
              ))}
            </div>
          </ActionForm>
        )}
        <p role="status" className="flex items-center gap-1 text-muted text-xs sm:min-h-5">
          {given && <Check />}
          {given && <VisibleText oneLine>{describeAnswer(given)}</VisibleText>}
        </p>
      </div>
      {action && given && (
        <Dialog
          open={replacement !== undefined}
          onClose={close}
          title="Replace this answer?"
          description={describeAnswer(given)}
        >
          <ActionForm action={action} onDone={close}>
            <input type="hidden" name="commandId" value={check.id} />
            <input type="hidden" name="replaces" value={given.answer} />
            <div className="order-last flex flex-wrap justify-end gap-2">
              <Button onClick={close}>Keep it</Button>
              <SubmitButton name="answer" value={replacement?.answer}>
                {replacement?.label}
              </SubmitButton>
            </div>
          </ActionForm>
        </Dialog>
      )}
    </li>
  );
}
