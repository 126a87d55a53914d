"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useEffect, useRef, useState, useTransition } from "react";
import { useLive } from "@/components/shell/live";
import { useShortcut } from "@/components/shell/shortcuts";
import { type ActionResult, settle } from "@/components/ui/action-form";
import { Input } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { useToast } from "@/components/ui/toast";
import { VisibleText } from "@/components/ui/visible-text";
import type { Decision } from "@/lib/domain/command";
import type { DecisionOutcome, LastAnswer } from "@/lib/domain/review/command-view";
import { nextHold } from "@/lib/domain/review/live";
import { type Answer, AnswerButtons, type OpenHold } from "./answer-buttons";
import { ChangedQuestion } from "./changed-question";
import { HoldEnded } from "./hold-ended";
import { useReviewFlow } from "./review-flow";
import { useDraft } from "./use-draft";

/** A second press that was meant for the last report must not decide this one. */
const ARMING_MS = 400;

const OUTCOMES: Record<DecisionOutcome, string | null> = {
  committed: "Committed",
  committing: "Committing",
  rolled_back: "Rolled back",
  allowed: "Connection allowed",
  denied: "Connection denied",
  awaiting_second_reviewer: "Waiting for a second reviewer",
  // The page stays, to say what went wrong.
  not_applied: null,
};

interface DecisionBarProps {
  id: string;
  label: string;
  /** Null once the command is no longer held. The bar stays mounted, so that it can still say who was first. */
  hold: OpenHold | null;
  lastAnswer: LastAnswer | null;
  decide: (id: string, decision: Decision) => Promise<ActionResult<DecisionOutcome>>;
}

function useArmed(reportHash: string | undefined): boolean {
  const [armedFor, setArmedFor] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setArmedFor(reportHash), ARMING_MS);
    return () => clearTimeout(timer);
  }, [reportHash]);
  return reportHash !== undefined && armedFor === reportHash;
}

export function DecisionBar({ id, label, hold, lastAnswer, decide }: DecisionBarProps): ReactNode {
  const router = useRouter();
  const toast = useToast();
  const { queue, viewerId } = useLive();
  const { leaving, open } = useReviewFlow();
  const commentField = useRef<HTMLInputElement>(null);
  const [comment, setComment] = useDraft(`${viewerId}-${id}`);
  const [isTyping, setIsTyping] = useState(false);
  /** The question that this person is looking at: the first that the page showed, or one that they turned to. */
  const [question, setQuestion] = useState(hold?.reportHash);
  const [refusal, setRefusal] = useState<string>();
  const [pending, startTransition] = useTransition();
  const hasChanged = hold !== null && hold.reportHash !== question;
  const ready = useArmed(hasChanged ? undefined : hold?.reportHash) && !pending && !leaving;

  function answer(choice: Answer): void {
    if (!hold) return;
    setRefusal(undefined);
    startTransition(async () => {
      const result = await settle(
        decide(id, { ...choice, reportHash: hold.reportHash, comment: comment.trim() || null }),
      );
      if (!result.ok) return setRefusal(result.message);
      // What was typed since then was not sent.
      if ((commentField.current?.value ?? comment) === comment) setComment("");
      const message = OUTCOMES[result.value];
      const next = message && nextHold(queue.held, id, viewerId);
      if (!message || !next) return startTransition(() => router.refresh());
      toast({ message, link: { href: `/commands/${id}`, label } });
      open(next.id);
    });
  }

  useShortcut("m", () => commentField.current?.focus(), hold !== null);

  if (hold && question === undefined) setQuestion(hold.reportHash);
  if (question === undefined && comment === "") return null;
  const remark = hold ? (hold.commitBarred ?? hold.note) : comment && "Your comment has not been sent.";
  const decidedBy = lastAnswer && lastAnswer.reportHash === question ? lastAnswer.names.at(-1) : undefined;
  return (
    <section
      aria-label="Decision"
      className="sticky bottom-0 z-20 mt-auto flex flex-col gap-2 border-t bg-surface px-4 py-2.5 sm:px-8"
    >
      {refusal && (
        <Notice tone="danger" role="alert">
          <VisibleText>{refusal}</VisibleText>
        </Notice>
      )}
      {hasChanged && <ChangedQuestion connection={hold.connection} onLook={() => setQuestion(hold.reportHash)} />}
      {!hold && <HoldEnded commandId={id} decidedBy={decidedBy} />}
      {remark && (
        <p className="text-warn text-xs">
          <VisibleText oneLine>{remark}</VisibleText>
        </p>
      )}
      {(hold || comment || isTyping) && (
        <div className="flex flex-wrap items-center gap-2">
          {hold && (
            <p
              title={`Your verdict applies to exactly this report: ${hold.reportHash}`}
              className="mr-1 text-muted text-xs"
            >
              Report <code className="text-ink">{hold.reportHash.slice(0, 8)}</code>
            </p>
          )}
          <Input
            ref={commentField}
            label="Comment for the agent"
            hideLabel
            placeholder="Comment for the agent"
            maxLength={4000}
            autoComplete="off"
            className="flex-1 basis-40"
            value={comment}
            onChange={(event) => setComment(event.target.value)}
            onFocus={() => setIsTyping(true)}
            onBlur={() => setIsTyping(false)}
            onKeyDown={({ key, currentTarget, nativeEvent }) => {
              if ((key === "Escape" || key === "Enter") && !nativeEvent.isComposing) currentTarget.blur();
            }}
          />
          {hold && <AnswerButtons hold={hold} ready={ready} pending={pending} answer={answer} />}
        </div>
      )}
    </section>
  );
}
