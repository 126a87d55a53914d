import { Check, LoaderCircle, RotateCcw, X } from "lucide-react";
import type { ReactNode } from "react";
import { useShortcut } from "@/components/shell/shortcuts";
import { Button } from "@/components/ui/button";
import { KeyHint } from "@/components/ui/kbd";
import { VisibleText } from "@/components/ui/visible-text";
import type { Decision } from "@/lib/domain/command";
import type { Reach } from "@/lib/domain/review/reach";

export type Answer = Pick<Decision, "verdict" | "scope">;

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

interface AnswerButtonsProps {
  hold: OpenHold;
  ready: boolean;
  pending: boolean;
  answer: (choice: Answer) => void;
}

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

export function AnswerButtons({ hold, ready, pending, answer }: AnswerButtonsProps): ReactNode {
  const mayCommit = ready && !hold.commitBarred;
  const commit = (): void => answer({ verdict: "commit" });
  const allowForSession = (): void => answer({ verdict: "commit", scope: "session" });
  const allowAlways = (): void => answer({ verdict: "commit", scope: "project" });
  const rollBack = (): void => answer({ verdict: "rollback" });
  useShortcut("c", commit, mayCommit, { decides: true });
  useShortcut("a", allowForSession, mayCommit && hold.connection, { decides: true });
  useShortcut("r", rollBack, ready, { decides: true });

  return hold.connection ? (
    <div className="flex flex-wrap gap-2 *:h-auto *:py-1.5 max-sm:grid max-sm:w-full max-sm:grid-cols-2 max-sm:gap-1.5 max-sm:*:justify-start max-sm:*:px-2 max-sm:[&_svg]:hidden">
      <Button variant="danger" aria-keyshortcuts="r" disabled={!ready} onClick={rollBack}>
        <X />
        <Choice name="Deny and roll back" far={undefined} long="Ends this command" />
        <KeyHint>r</KeyHint>
      </Button>
      {hold.mayAllowAlways && (
        <Button disabled={!mayCommit} onClick={allowAlways}>
          <Choice name="Always allow for this project" far={hold.reach?.later} long="until its policy changes" />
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
  );
}
