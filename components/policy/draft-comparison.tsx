"use client";

import { ArrowRight, LoaderCircle } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { type ActionResult, settle } from "@/components/ui/action-form";
import { Badge } from "@/components/ui/badge";
import { formatCount, plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { VERDICT_LOOK, VerdictBadge } from "@/components/ui/state-badge";
import { VisibleText } from "@/components/ui/visible-text";
import type { DraftComparison as Comparison, Judged } from "@/lib/domain/policies/draft";

export type Compare = (basedOn: number, yaml: string) => Promise<ActionResult<Comparison>>;

function Outcome({ verdict, isObserved }: Judged): ReactNode {
  const { tone, label } = VERDICT_LOOK[verdict];
  return isObserved ? <Badge tone={tone}>Would {label.toLowerCase()}</Badge> : <VerdictBadge verdict={verdict} />;
}

function Row({ id, text, now, draft }: Comparison["listed"][number]): ReactNode {
  return (
    <li className="flex flex-wrap items-start justify-between gap-x-3 border-b px-3 py-1.5 last:border-b-0">
      {/* A new tab, so that the draft is not lost. */}
      <a
        href={`/commands/${id}`}
        target="_blank"
        rel="noopener"
        className="link min-w-0 flex-1 basis-48 truncate font-mono text-xs leading-6"
      >
        <VisibleText oneLine>{text}</VisibleText>
      </a>
      <span className="flex items-center gap-1.5 pt-0.5">
        <Outcome {...now} />
        <ArrowRight className="text-muted" />
        <span className="sr-only">becomes</span>
        <Outcome {...draft} />
      </span>
      <p className="wrap-anywhere w-full text-muted text-xs">
        <VisibleText>{`Score ${draft.score}${draft.score === now.score ? "" : `, from ${now.score}`}. ${(draft.score < now.score ? now : draft).reason}`}</VisibleText>
      </p>
    </li>
  );
}

function headline({ checked, isCut, differing }: Comparison): string {
  if (checked === 0) return "There is no stored command under this policy to try the draft on.";
  const all = `${isCut ? "the newest " : ""}${plural(checked, "stored command")}`;
  return `${differing === 0 ? "None" : formatCount(differing)} of ${all} would be judged differently.`;
}

function Result(comparison: Comparison): ReactNode {
  const { differing, listed, unchecked } = comparison;
  return (
    <>
      <div>
        <p role="status" className="font-medium">
          {headline(comparison)}
        </p>
        <p className="text-muted text-xs">
          The rules read each stored report again, and the model's answer stays as it was.
          {listed.length < differing && ` The newest ${listed.length} are listed.`}
          {unchecked.network && " Your change to the network settings is not tried."}
          {unchecked.text && " Your change to the policy text is not tried."}
        </p>
      </div>
      {listed.length > 0 && (
        <ul aria-label="Commands judged differently" className="relative max-h-64 overflow-y-auto rounded-lg border">
          {listed.map((row) => (
            <Row key={row.id} {...row} />
          ))}
        </ul>
      )}
    </>
  );
}

export function DraftComparison({
  version,
  yaml,
  compare,
}: {
  version: number;
  yaml: string;
  compare: Compare;
}): ReactNode {
  const [result, setResult] = useState<ActionResult<Comparison>>();
  // Each redrawing of the page brings a new function, which must not start the work again.
  const [start] = useState(() => () => settle(compare(version, yaml)));
  useEffect(() => void start().then(setResult), [start]);

  if (result?.ok) return <Result {...result.value} />;
  if (result) {
    return (
      <Notice tone="warn" role="status" title="The draft could not be tried on stored commands">
        {result.message}
      </Notice>
    );
  }
  return (
    <p role="status" className="flex items-center gap-2 text-muted">
      <LoaderCircle className="motion-safe:animate-spin" />
      Trying the draft on stored commands…
    </p>
  );
}
