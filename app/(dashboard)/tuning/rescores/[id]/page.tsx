import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { KeepRefreshing } from "@/components/audit/indexing-notice";
import { DiffView } from "@/components/policy/diff-view";
import { ComparisonList, ComparisonSummary } from "@/components/tuning/comparison";
import { CheckNotice } from "@/components/tuning/model-check";
import { RescoreStatus } from "@/components/tuning/rescore-status";
import { ActionForm, SubmitButton } from "@/components/ui/action-form";
import { Card } from "@/components/ui/card";
import { formatCount, plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { ShareBar } from "@/components/ui/share-bar";
import { VisibleText } from "@/components/ui/visible-text";
import { DEFAULT_INSTRUCTIONS } from "@/lib/approver/prompt";
import { diffLines } from "@/lib/domain/policies/draft";
import { can } from "@/lib/domain/roles";
import { differs, isComparable } from "@/lib/domain/tuning/comparison";
import { requirePermission } from "@/lib/server/auth/viewer";
import { findRescore } from "@/lib/server/tuning/rescore-results";
import { stopRescore } from "../../actions";

export const metadata: Metadata = { title: "Comparison" };

const FEWEST_SHOWN = 50;

export default async function RescorePage({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  const viewer = await requirePermission("read");
  const rescore = await findRescore((await params).id);
  if (!rescore) notFound();
  const { id, model, prompt, rows, reports, finishedAt, stoppedBy, check } = rescore;
  const changed = rows.filter(differs).length;
  const shown = rows.slice(0, Math.max(changed, FEWEST_SHOWN));
  const judged = rows.filter(({ answer }) => answer !== null).length;
  const failed = rows.filter((row) => !isComparable(row)).length;
  const controls = (
    <>
      <RescoreStatus {...rescore} />
      {!finishedAt && can(viewer.role, "label") && (
        <ActionForm action={stopRescore.bind(null, id)}>
          <SubmitButton variant="secondary" size="sm">
            Stop
          </SubmitButton>
        </ActionForm>
      )}
    </>
  );
  return (
    <>
      {stoppedBy && (
        <Notice tone="warn" title="It ended early">
          <VisibleText>{stoppedBy}</VisibleText>
        </Notice>
      )}
      {failed > 0 && (
        <Notice tone="warn" title={`${formatCount(failed)} of ${plural(rows.length, "report")} cannot be compared`}>
          A call to the model failed for each, which holds a command whatever its risk. They count under model calls and
          failed calls, and under nothing else on either side.
        </Notice>
      )}
      {check && <CheckNotice status={check} />}
      {!check && !finishedAt && <Notice tone="accent">The candidate takes the model check first.</Notice>}
      <Card
        flush
        title={<VisibleText oneLine>{`${model}, ${prompt ? "own" : "built-in"} prompt`}</VisibleText>}
        description={`${formatCount(rows.length)} of ${plural(reports, "report")} scored, ${formatCount(judged)} judged by people. Counts are not weighted.`}
        actions={controls}
      >
        {!finishedAt && (
          <div className="border-b p-4">
            <ShareBar parts={[{ fill: "fill-accent", value: rows.length }]} whole={reports} />
            <KeepRefreshing />
          </div>
        )}
        <ComparisonSummary rows={rows} />
      </Card>
      {prompt && (
        <Card flush title="Changes to the prompt">
          <DiffView lines={diffLines(`${DEFAULT_INSTRUCTIONS.trim()}\n`, `${prompt}\n`)} />
        </Card>
      )}
      {rows.length > 0 && (
        <Card
          flush
          title={`${plural(changed, "verdict")} would change`}
          description={`The largest differences first${shown.length < rows.length ? `, ${formatCount(shown.length)} shown` : ""}.`}
        >
          <ComparisonList rows={shown} />
        </Card>
      )}
    </>
  );
}
