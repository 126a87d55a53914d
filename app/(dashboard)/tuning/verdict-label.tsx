import type { ReactNode } from "react";
import { Altered } from "@/components/audit/event-parts";
import { AnswerBadge } from "@/components/tuning/answer-badge";
import { LabelButton } from "@/components/tuning/label-button";
import { VisibleText } from "@/components/ui/visible-text";
import { can } from "@/lib/domain/roles";
import { alterationsOf } from "@/lib/server/audit/records";
import { requirePermission } from "@/lib/server/auth/viewer";
import { labellingOf } from "@/lib/server/tuning/labels";
import { saveLabel } from "./actions";

/** For a command's page: whether its record was altered, what someone said of its verdict, and the button to say it. */
export async function VerdictLabel({ commandId }: { commandId: string }): Promise<ReactNode> {
  const viewer = await requirePermission("read");
  const [labelling, alterations] = await Promise.all([
    labellingOf(commandId),
    alterationsOf([commandId], { withReports: true }),
  ]);
  const altered = alterations.get(commandId) ?? [];
  if (!labelling && altered.length === 0) return null;
  const label = labelling?.label;
  return (
    <>
      <Altered parts={altered} />
      {label && (
        <span title={label.note ?? undefined} className="flex min-w-0 items-center gap-1.5 text-muted text-xs">
          <AnswerBadge answer={label.answer} />
          <span className="truncate">
            afterwards, by <VisibleText oneLine>{label.authorName}</VisibleText>
          </span>
        </span>
      )}
      {labelling && can(viewer.role, "label") && (
        <LabelButton commandId={commandId} labelling={labelling} action={saveLabel} />
      )}
    </>
  );
}
