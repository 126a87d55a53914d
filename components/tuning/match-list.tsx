"use client";

import { LoaderCircle } from "lucide-react";
import { type ReactNode, useCallback, useEffect, useState } from "react";
import { CommandLink, Why } from "@/components/audit/event-parts";
import { type ActionResult, settle } from "@/components/ui/action-form";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { Score } from "@/components/ui/score";
import { VisibleText } from "@/components/ui/visible-text";
import type { Match, MatchPage } from "@/lib/domain/tuning/views";
import { AnswerBadge } from "./answer-badge";

function Row({ match: { commandId, text, detail, score, answer } }: { match: Match }): ReactNode {
  return (
    <li className="flex items-start gap-3 border-b px-3 py-1.5 last:border-b-0">
      <span className="pt-0.5">
        <Score score={score} />
      </span>
      <div className="min-w-0 flex-1">
        {commandId ? (
          <CommandLink command={{ id: commandId, text }} />
        ) : (
          <p className="truncate font-mono text-xs leading-6">
            <VisibleText oneLine>{text}</VisibleText>
          </p>
        )}
        <Why>{detail}</Why>
      </div>
      <span className="pt-0.5">
        <AnswerBadge answer={answer} />
      </span>
    </li>
  );
}

export function MatchList({ load }: { load: (after?: string) => Promise<ActionResult<MatchPage>> }): ReactNode {
  const [shown, setShown] = useState<MatchPage>();
  const [failure, setFailure] = useState<string>();
  const extend = useCallback(
    async (earlier?: MatchPage): Promise<void> => {
      const result = await settle(load(earlier?.next ?? undefined));
      setFailure(result.ok ? undefined : result.message);
      if (result.ok) setShown({ ...result.value, matches: [...(earlier?.matches ?? []), ...result.value.matches] });
    },
    [load],
  );
  useEffect(() => void extend(), [extend]);

  return (
    <>
      {shown?.matches.length === 0 && <p className="py-6 text-center text-muted">No command matches.</p>}
      {shown && shown.matches.length > 0 && (
        <ul aria-label="Commands" className="rounded-lg border">
          {shown.matches.map((match) => (
            <Row key={match.key} match={match} />
          ))}
        </ul>
      )}
      {!shown && !failure && (
        <p role="status" className="flex items-center justify-center gap-2 py-6 text-muted">
          <LoaderCircle className="motion-safe:animate-spin" />
          Finding the commands…
        </p>
      )}
      {failure && (
        <Notice tone="danger" role="alert">
          {failure}
        </Notice>
      )}
      {(failure || shown?.next) && (
        <Button className="self-center" onClick={() => extend(shown)}>
          {failure ? "Try again" : "Show more"}
        </Button>
      )}
    </>
  );
}
