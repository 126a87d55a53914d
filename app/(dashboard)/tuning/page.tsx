import { SlidersHorizontal } from "lucide-react";
import type { Metadata } from "next";
import type { ReactNode } from "react";
import { IndexingNotice } from "@/components/audit/indexing-notice";
import { ScopeSelect } from "@/components/policy/scope-select";
import type { Unit } from "@/components/tuning/outcomes";
import { Tuner } from "@/components/tuning/tuner";
import { ButtonLink } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { Select } from "@/components/ui/field";
import { formatCount, plural } from "@/components/ui/format";
import { revealHidden } from "@/components/ui/hidden-characters";
import { QueryForm } from "@/components/ui/query-form";
import { givenValues, type SearchParams } from "@/lib/domain/common/query";
import { PERIODS, periodOf } from "@/lib/domain/history/days";
import { can } from "@/lib/domain/roles";
import { type Cell, countOf } from "@/lib/domain/tuning/cells";
import { requirePermission } from "@/lib/server/auth/viewer";
import { indexHistory } from "@/lib/server/history/indexer";
import { activeVersions, governing } from "@/lib/server/policies/versions";
import { historyCells, type MatchQuery, setCells } from "@/lib/server/tuning/samples";
import { listSets } from "@/lib/server/tuning/sets";
import { findMatches, saveThresholds } from "./actions";

export const metadata: Metadata = { title: "Tuning" };

async function readSample(sample: MatchQuery["sample"]): Promise<{ cells: Cell[]; unit: Unit; summary: string }> {
  if ("set" in sample) {
    const cells = await setCells(sample.set);
    const summary = `${plural(countOf(cells), "labelled command")}, where safe counts as accepted and harmful as rejected.`;
    return { cells, unit: { name: "100 commands", size: countOf(cells) / 100 }, summary };
  }
  const { cells, days } = await historyCells(sample);
  const judged = formatCount(countOf(cells, ({ answer }) => answer !== null));
  const summary = `${plural(countOf(cells), "command")} over ${plural(days, "day")}, ${judged} judged by people.`;
  return { cells, unit: { name: "day", size: days }, summary };
}

export default async function TuningPage({
  searchParams,
}: {
  searchParams: Promise<SearchParams>;
}): Promise<ReactNode> {
  const viewer = await requirePermission("read");
  const asked = givenValues(Object.entries(await searchParams));
  const [indexed, active, sets] = await Promise.all([indexHistory(), activeVersions(), listSets()]);
  const { workspace, version, policy } = governing(active, asked.workspace ?? "");
  const set = sets.find(({ id }) => id === asked.sample);
  const days = periodOf(asked.sample);
  const sample = set ? { set: set.id } : { workspace, days };
  const chosen = set?.id ?? String(days);
  const backtest = await readSample(sample);
  return (
    <>
      <QueryForm
        values={{ workspace, sample: chosen }}
        keeps={{ sample: ["hold", "rollback"] }}
        className="grid grid-cols-2 gap-2 sm:max-w-lg"
      >
        <ScopeSelect workspaces={active.map((one) => one.workspace)} chosen={workspace} />
        <Select label="Test against" name="sample" defaultValue={chosen}>
          {PERIODS.map((length) => (
            <option key={length} value={length}>
              The last {length} days
            </option>
          ))}
          {sets.map(({ id, name }) => (
            <option key={id} value={id}>
              Set: {revealHidden(name)}
            </option>
          ))}
        </Select>
      </QueryForm>
      {!indexed && <IndexingNotice />}
      {backtest.cells.length > 0 ? (
        <Tuner
          key={workspace}
          sample={chosen}
          {...backtest}
          policy={{ workspace, version, thresholds: policy.thresholds }}
          findMatches={findMatches.bind(null, sample)}
          save={can(viewer.role, "editPolicy") ? saveThresholds : undefined}
        />
      ) : (
        <Card flush>
          <EmptyState
            icon={SlidersHorizontal}
            title={`No scores in the last ${days} days`}
            action={<ButtonLink href="/tuning/sets">Load a labelled set</ButtonLink>}
          >
            Scores from {policy.thresholds.hold} are held, and from {policy.thresholds.rollback} roll back. Once
            commands have run under this policy, you can try other thresholds on them here.
          </EmptyState>
        </Card>
      )}
    </>
  );
}
