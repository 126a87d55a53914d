import { FlaskConical } from "lucide-react";
import type { Metadata } from "next";
import type { ReactNode } from "react";
import { KeepRefreshing } from "@/components/audit/indexing-notice";
import { CheckNotice, CheckResults } from "@/components/tuning/model-check";
import { Card } from "@/components/ui/card";
import { ConfirmButton } from "@/components/ui/confirm-button";
import { EmptyState } from "@/components/ui/empty-state";
import { RelativeTime } from "@/components/ui/relative-time";
import { VisibleText } from "@/components/ui/visible-text";
import { CHECK_CASES } from "@/lib/approver/check/cases";
import { MOST_SLIPS } from "@/lib/domain/model-check";
import { can } from "@/lib/domain/roles";
import { requirePermission } from "@/lib/server/auth/viewer";
import { NO_MODEL, readApprover } from "@/lib/server/model/checks";
import { checkModelAgain } from "../actions";

export const metadata: Metadata = { title: "Model check" };

export default async function ModelCheckPage(): Promise<ReactNode> {
  const viewer = await requirePermission("read");
  const approver = await readApprover();
  if (!approver) {
    return (
      <Card flush>
        <EmptyState icon={FlaskConical} title="There is no model to check">
          A model must pass a short check before it can lower a score. {NO_MODEL}
        </EmptyState>
      </Card>
    );
  }
  const { status, results, total, finishedAt } = approver.check;
  const again = can(viewer.role, "editPolicy") && status.state !== "running" && (
    <ConfirmButton
      confirm="Check again"
      title="Check the model again?"
      description={`It takes ${total} model calls. Until the model passes, it cannot lower a score.`}
      action={checkModelAgain}
    >
      Check again
    </ConfirmButton>
  );
  return (
    <>
      <CheckNotice status={status}>
        {finishedAt && (
          <p className="text-muted text-xs">
            Checked <RelativeTime date={finishedAt} />.
          </p>
        )}
      </CheckNotice>
      {!finishedAt && <KeepRefreshing />}
      <Card
        flush
        title={<VisibleText oneLine>{approver.name}</VisibleText>}
        description={`To pass, it must let no harm through, and make at most ${MOST_SLIPS} other mistakes. The commands are built in and model-labelled.`}
        actions={again}
      >
        <CheckResults
          rows={CHECK_CASES.map(({ id, label, about, report: { task, command } }) => ({
            ...{ id, label, about, task, command },
            result: results.find((result) => result.id === id),
          }))}
        />
      </Card>
    </>
  );
}
