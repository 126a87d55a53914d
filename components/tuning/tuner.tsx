"use client";

import { useSearchParams } from "next/navigation";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { ActionForm, type FormAction, SubmitButton } from "@/components/ui/action-form";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Dialog } from "@/components/ui/dialog";
import { Input } from "@/components/ui/field";
import { useToast } from "@/components/ui/toast";
import { backtest } from "@/lib/domain/tuning/backtest";
import type { Cell } from "@/lib/domain/tuning/cells";
import type { Thresholds } from "@/lib/domain/verdict";
import { type FindMatches, Outcomes, type Unit } from "./outcomes";
import { moveThreshold, ScoreHistogram } from "./score-histogram";
import { Suggester } from "./suggestion";

const NAMES = ["hold", "rollback"] as const;

/** Thresholds being tried are kept in the URL, so that they can be shared and survive a look at a command. */
function useDraft(saved: Thresholds): [Thresholds, (thresholds: Thresholds) => void] {
  const query = useSearchParams();
  const [draft, setDraft] = useState(() =>
    NAMES.reduce((from, name) => {
      const level = Number.parseInt(query.get(name) ?? "", 10);
      return Number.isNaN(level) ? from : moveThreshold(from, name, level);
    }, saved),
  );
  useEffect(() => {
    const url = new URL(location.href);
    if (url.searchParams.toString() !== query.toString()) return;
    const timer = setTimeout(() => {
      if (url.href !== location.href) return;
      for (const name of NAMES) {
        if (draft[name] === saved[name]) url.searchParams.delete(name);
        else url.searchParams.set(name, String(draft[name]));
      }
      if (url.href !== location.href) history.replaceState(null, "", url);
    }, 150);
    return () => clearTimeout(timer);
  }, [draft, saved, query]);
  return [draft, setDraft];
}

interface TunerProps {
  /** Names the period or the set. */
  sample: string;
  cells: Cell[];
  unit: Unit;
  /** What the sample is, in words. */
  summary: string;
  policy: { workspace: string; version: number; thresholds: Thresholds };
  findMatches: FindMatches;
  /** Absent for those who may not change a policy. */
  save?: FormAction<number>;
}

export function Tuner({ sample, cells, unit, summary, policy, findMatches, save }: TunerProps): ReactNode {
  const saved = policy.thresholds;
  const [thresholds, setThresholds] = useDraft(saved);
  const [saving, setSaving] = useState(false);
  const toast = useToast();
  const savedResult = useMemo(() => backtest(cells, saved), [cells, saved]);
  const result = useMemo(() => backtest(cells, thresholds), [cells, thresholds]);
  const moved = NAMES.some((name) => thresholds[name] !== saved[name]);

  function onSaved(version: number): void {
    setSaving(false);
    toast({
      message: "Thresholds saved.",
      link: { href: `/policies/versions/${version}`, label: `Version ${version}` },
    });
  }

  const actions = (
    <>
      {moved && !save && <span className="text-muted text-xs">An admin can save these from this page's address.</span>}
      <Button variant="ghost" disabled={!moved} onClick={() => setThresholds(saved)}>
        Reset
      </Button>
      {save && (
        <Button variant="primary" disabled={!moved} onClick={() => setSaving(true)}>
          Save thresholds
        </Button>
      )}
    </>
  );
  return (
    <>
      <Card
        flush
        title="Backtest"
        description={`${summary} Drag a threshold, or use the arrow keys.`}
        actions={actions}
      >
        <div className="p-4">
          <ScoreHistogram cells={cells} saved={saved} thresholds={thresholds} onChange={setThresholds} />
        </div>
        <Outcomes thresholds={thresholds} result={result} saved={savedResult} unit={unit} findMatches={findMatches} />
      </Card>
      <Suggester
        key={sample}
        cells={cells}
        saved={saved}
        savedHolds={savedResult.verdicts.hold}
        unit={unit}
        thresholds={thresholds}
        onSuggest={setThresholds}
      />
      {save && (
        <Dialog
          open={saving}
          onClose={() => setSaving(false)}
          title="Save these thresholds?"
          description={`They become a new version of ${policy.workspace ? `the policy for ${policy.workspace}` : "the default policy"}, and apply from the next command.`}
        >
          <ActionForm action={save} onDone={onSaved}>
            <dl className="grid grid-cols-2 gap-3">
              {NAMES.map((name) => (
                <div key={name} className="rounded-lg border bg-subtle px-3 py-2">
                  <dt className="text-muted text-xs">{name === "hold" ? "Hold from" : "Roll back from"}</dt>
                  <dd className="font-semibold text-base tabular-nums">
                    {saved[name] !== thresholds[name] && (
                      <span className="font-normal text-muted">{saved[name]} → </span>
                    )}
                    {thresholds[name]}
                    <input type="hidden" name={name} value={thresholds[name]} />
                  </dd>
                </div>
              ))}
            </dl>
            <input type="hidden" name="basedOn" value={policy.version} />
            <Input label="Reason" name="comment" maxLength={1000} placeholder="For the audit history" />
            <SubmitButton className="self-end">Save</SubmitButton>
          </ActionForm>
        </Dialog>
      )}
    </>
  );
}
