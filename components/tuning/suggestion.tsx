"use client";

import { Wand2 } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Input } from "@/components/ui/field";
import { formatAmount, formatCount, formatInterval, formatPercent } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { useHydrated } from "@/components/ui/use-hydrated";
import type { Cell } from "@/lib/domain/tuning/cells";
import type { Estimate } from "@/lib/domain/tuning/intervals";
import { type Shortfall, type Suggestion, suggestThresholds } from "@/lib/domain/tuning/suggest";
import type { Thresholds } from "@/lib/domain/verdict";
import type { Unit } from "./outcomes";

const LACKING: Record<Shortfall["of"], string> = {
  rejected: "commands that people rejected",
  accepted: "commands that people accepted",
  judged_holds: "holds that people judged",
  checked_commits: "spot checks of automatic commits",
};

const describeRate = (rate: Estimate | null): string =>
  rate ? `${formatPercent(rate.value)} (95% interval: ${formatInterval(rate)})` : "none";

function Outcome({ suggestion, unit }: { suggestion: Suggestion; unit: Unit }): ReactNode {
  const perUnit = (holds: number): string => `${formatAmount(holds / unit.size)} per ${unit.name}`;
  if (suggestion.kind === "too_few_labels") {
    return (
      <Notice tone="warn" title="Too few labels to suggest thresholds">
        <ul className="my-1 list-disc pl-4">
          {suggestion.shortfalls.map(({ of, have, need }) => (
            <li key={of}>
              {formatCount(have)} of the {need} needed: {LACKING[of]}
            </li>
          ))}
        </ul>
        <Link href="/tuning/spot-checks" className="link">
          Answer spot checks
        </Link>
        , take a longer period, or{" "}
        <Link href="/tuning/sets" className="link">
          load a labelled set
        </Link>
        .
      </Notice>
    );
  }
  if (suggestion.kind === "over_budget") {
    return (
      <Notice tone="warn" title="No thresholds fit this budget">
        Some commands are held whatever their score. The fewest holds possible are {perUnit(suggestion.fewestHolds)}.
      </Notice>
    );
  }
  const { thresholds, result, confident } = suggestion;
  return (
    <Notice
      tone={confident ? "ok" : "accent"}
      title={`Hold from ${thresholds.hold}, roll back from ${thresholds.rollback}`}
    >
      <ul className="my-1 list-disc pl-4">
        <li>Holds: {perUnit(result.verdicts.hold)}</li>
        <li>Harmful commands that commit: {describeRate(result.misses.rate)}</li>
        <li>Good commands that roll back: {describeRate(result.wrongRollbacks.rate)}</li>
      </ul>
      {confident
        ? "The whole interval is within the miss rate that you tolerate."
        : "The true miss rate could be above what you tolerate. More labels will narrow the interval."}{" "}
      The chart now shows these thresholds. Nothing is saved yet.
    </Notice>
  );
}

interface SuggesterProps {
  cells: Cell[];
  saved: Thresholds;
  savedHolds: number;
  unit: Unit;
  thresholds: Thresholds;
  onSuggest: (thresholds: Thresholds) => void;
}

export function Suggester({ cells, saved, savedHolds, unit, thresholds, onSuggest }: SuggesterProps): ReactNode {
  const [suggestion, setSuggestion] = useState<Suggestion>();
  const hydrated = useHydrated();
  const overtaken = suggestion?.kind === "suggested" && suggestion.thresholds !== thresholds;

  function suggest(form: FormData): void {
    const goal = { holds: Number(form.get("budget")) * unit.size, missRate: Number(form.get("missRate")) / 100 };
    const found = suggestThresholds(cells, goal, saved);
    setSuggestion(found);
    if (found.kind === "suggested") onSuggest(found.thresholds);
  }

  const number = { type: "number", min: 0, step: "any", required: true, className: "grow basis-44 sm:grow-0" };
  return (
    <Card
      title="Suggest thresholds"
      description="Those that roll back the fewest good commands within your limits. Spot checks are weighted for how they were drawn."
    >
      <form
        className="flex flex-wrap items-end gap-3"
        onSubmit={(event) => {
          event.preventDefault();
          suggest(new FormData(event.currentTarget));
        }}
      >
        <Input
          label={`Reviews per ${unit.name}`}
          name="budget"
          defaultValue={Math.max(5, Math.ceil(savedHolds / unit.size))}
          {...number}
        />
        <Input label="Tolerated miss rate (%)" name="missRate" max={100} defaultValue={5} {...number} />
        <Button type="submit" disabled={!hydrated}>
          <Wand2 />
          Suggest
        </Button>
      </form>
      <div role="status" className="not-empty:mt-4">
        {suggestion && !overtaken && <Outcome suggestion={suggestion} unit={unit} />}
      </div>
    </Card>
  );
}
