import type { ReactNode } from "react";
import { AnswerBadge } from "@/components/tuning/answer-badge";
import { LabelButton } from "@/components/tuning/label-button";
import { VisibleText } from "@/components/ui/visible-text";
import { can } from "@/lib/domain/roles";
import { requirePermission } from "@/lib/server/auth/viewer";
import { labellingOf } from "@/lib/server/tuning/labels";
import { saveLabel } from "./actions";

/** For a command's page: what someone said of its verdict afterwards, and the button to say it. */
export async function VerdictLabel({ commandId }: { commandId: string }): Promise<ReactNode> {
  const viewer = await requirePermission("read");
  const labelling = await labellingOf(commandId);
  if (!labelling) return null;
  const { label } = labelling;
  return (
    <>
      {label && (
        <span title={label.note ?? undefined} className="flex min-w-0 items-center gap-1.5 text-muted text-xs">
          <AnswerBadge answer={label.answer} />
          <span className="truncate">
            afterwards, by <VisibleText oneLine>{label.authorName}</VisibleText>
          </span>
        </span>
      )}
      {can(viewer.role, "label") && <LabelButton commandId={commandId} labelling={labelling} action={saveLabel} />}
    </>
  );
}
