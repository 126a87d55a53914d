"use client";

import { Check, LoaderCircle, RotateCcw, X } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useEffect, useRef, useState, useTransition } from "react";
import { useLive } from "@/components/shell/live";
import { useShortcut } from "@/components/shell/shortcuts";
import { type ActionResult, settle } from "@/components/ui/action-form";
import { Button } from "@/components/ui/button";
import { Input } from "@/components/ui/field";
import { KeyHint } from "@/components/ui/kbd";
import { Notice } from "@/components/ui/notice";
import { useToast } from "@/components/ui/toast";
import { VisibleText } from "@/components/ui/visible-text";
import type { Decision } from "@/lib/domain/command";
import type { DecisionOutcome } from "@/lib/domain/review/command-view";
import { nextHold } from "@/lib/domain/review/live";
import type { Reach } from "@/lib/domain/review/reach";
import { HoldEnded } from "./hold-ended";
import { useReviewFlow } from "./review-flow";

/** A second press that was meant for the last report must not decide this one. */
const ARMING_MS = 400;

const OUTCOMES: Record<DecisionOutcome, string | null> = {
  committed: "Committed",
  committing: "Committing",
  rolled_back: "Rolled back",
  allowed: "Connection allowed",
  awaiting_second_reviewer: "Waiting for a second reviewer",
  // The page stays, to say what went wrong.
  not_applied: null,
};

export interface OpenHold {
  reportHash: string;
  connection: boolean;
  reach: Reach | undefined;
  /** A rule can allow the connection, and this person may save one. */
  mayAllowAlways: boolean;
  /** Why this person may only roll it back. */
  commitBarred: string | null;
  note: string | null;
}

interface DecisionBarProps {
  id: string;
  label: string;
  /** Null once the command is no longer held. The bar stays mounted, so that it can still say who was first. */
  hold: OpenHold | null;
  decidedBy: string | undefined;
  decide: (id: string, decision: Decision) => Promise<ActionResult<DecisionOutcome>>;
}

type Answer = Pick<Decision, "verdict" | "scope">;

/** A button's name, above how far and how long it reaches. */
function Choice({ name, far, long }: { name: string; far: string | undefined; long: string }): ReactNode {
  return (
    <span className="flex min-w-0 flex-col items-start whitespace-normal text-left leading-4">
      {name}{" "}
      <span className="font-normal text-xs">
        <VisibleText oneLine>{far ? `${far}, ${long}` : long}</VisibleText>
      </span>
    </span>
  );
}

function useArmed(reportHash: string | undefined): boolean {
  const [armedFor, setArmedFor] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setArmedFor(reportHash), ARMING_MS);
    return () => clearTimeout(timer);
  }, [reportHash]);
  return reportHash !== undefined && armedFor === reportHash;
}

export function DecisionBar({ id, label, hold, decidedBy, decide }: DecisionBarProps): ReactNode {
  const router = useRouter();
  const toast = useToast();
  const { queue, viewerId } = useLive();
  const { leaving, open } = useReviewFlow();
  const commentField = useRef<HTMLInputElement>(null);
  const [comment, setComment] = useState("");
  const [wasHeld, setWasHeld] = useState(hold !== null);
  const [refusal, setRefusal] = useState<string>();
  const [pending, startTransition] = useTransition();
  const ready = useArmed(hold?.reportHash) && !pending && !leaving;
  const mayCommit = ready && !hold?.commitBarred;

  function answer(choice: Answer): void {
    if (!hold) return;
    setRefusal(undefined);
    startTransition(async () => {
      const result = await settle(
        decide(id, { ...choice, reportHash: hold.reportHash, comment: comment.trim() || null }),
      );
      if (!result.ok) return setRefusal(result.message);
      setComment("");
      const message = OUTCOMES[result.value];
      const next = message && nextHold(queue.held, id, viewerId);
      if (!message || !next) return startTransition(() => router.refresh());
      toast({ message, link: { href: `/commands/${id}`, label } });
      open(next.id);
    });
  }

  const commit = (): void => answer({ verdict: "commit" });
  const allowForSession = (): void => answer({ verdict: "commit", scope: "session" });
  const allowAlways = (): void => answer({ verdict: "commit", scope: "project" });
  const rollBack = (): void => answer({ verdict: "rollback" });
  useShortcut("c", commit, mayCommit);
  useShortcut("a", allowForSession, mayCommit && Boolean(hold?.connection));
  useShortcut("r", rollBack, ready);
  useShortcut("m", () => commentField.current?.focus(), hold !== null);

  if (hold && !wasHeld) setWasHeld(true);
  if (!wasHeld) return null;
  const remark = hold?.commitBarred ?? hold?.note;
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
      {remark && (
        <p className="text-warn text-xs">
          <VisibleText oneLine>{remark}</VisibleText>
        </p>
      )}
      {!hold && <HoldEnded commandId={id} decidedBy={decidedBy} />}
      {hold && (
        <div className="flex flex-wrap items-center gap-2">
          <p
            title={`Your verdict applies to exactly this report: ${hold.reportHash}`}
            className="mr-1 text-muted text-xs"
          >
            Report <code className="text-ink">{hold.reportHash.slice(0, 8)}</code>
          </p>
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
            onKeyDown={({ key, currentTarget, nativeEvent }) => {
              if ((key === "Escape" || key === "Enter") && !nativeEvent.isComposing) currentTarget.blur();
            }}
          />
          {hold.connection ? (
            <div className="flex flex-wrap gap-2 *:h-auto *:py-1.5 max-sm:grid max-sm:w-full max-sm:grid-cols-2 max-sm:gap-1.5 max-sm:*:justify-start max-sm:*:px-2 max-sm:[&_svg]:hidden">
              <Button variant="danger" aria-keyshortcuts="r" disabled={!ready} onClick={rollBack}>
                <X />
                <Choice name="Deny and roll back" far={undefined} long="Ends this command" />
                <KeyHint>r</KeyHint>
              </Button>
              {hold.mayAllowAlways && (
                <Button disabled={!mayCommit} onClick={allowAlways}>
                  <Choice
                    name="Always allow for this project"
                    far={hold.reach?.later}
                    long="until its policy changes"
                  />
                </Button>
              )}
              <Button aria-keyshortcuts="a" disabled={!mayCommit} onClick={allowForSession}>
                <Choice name="Allow for session" far={hold.reach?.later} long="for 24 hours" />
                <KeyHint>a</KeyHint>
              </Button>
              <Button variant="primary" aria-keyshortcuts="c" disabled={!mayCommit} onClick={commit}>
                {pending ? <LoaderCircle className="motion-safe:animate-spin" /> : <Check />}
                <Choice name="Allow once" far={hold.reach?.once} long="until this command ends" />
                <KeyHint>c</KeyHint>
              </Button>
            </div>
          ) : (
            <div className="flex flex-wrap gap-2 max-sm:w-full max-sm:gap-1.5 max-sm:*:h-10 max-sm:*:flex-auto max-sm:*:px-2 max-sm:[&_svg]:hidden">
              <Button variant="danger" aria-keyshortcuts="r" disabled={!ready} onClick={rollBack}>
                <RotateCcw />
                Roll back
                <KeyHint>r</KeyHint>
              </Button>
              <Button variant="primary" aria-keyshortcuts="c" disabled={!mayCommit} onClick={commit}>
                {pending ? <LoaderCircle className="motion-safe:animate-spin" /> : <Check />}
                Commit
                <KeyHint>c</KeyHint>
              </Button>
            </div>
          )}
        </div>
      )}
    </section>
  );
}
