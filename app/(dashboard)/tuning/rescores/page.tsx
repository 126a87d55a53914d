import { FlaskConical } from "lucide-react";
import type { Metadata } from "next";
import Link from "next/link";
import type { ReactNode } from "react";
import { RescoreStatus } from "@/components/tuning/rescore-status";
import { ActionForm, SubmitButton } from "@/components/ui/action-form";
import { Card } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { Input, Textarea } from "@/components/ui/field";
import { plural } from "@/components/ui/format";
import { RelativeTime } from "@/components/ui/relative-time";
import { VisibleText } from "@/components/ui/visible-text";
import { DEFAULT_INSTRUCTIONS } from "@/lib/approver/prompt";
import { can } from "@/lib/domain/roles";
import { requirePermission } from "@/lib/server/auth/viewer";
import { approverModel } from "@/lib/server/commands/model";
import { NO_MODEL } from "@/lib/server/model/checks";
import { listRescores } from "@/lib/server/tuning/rescore-results";
import { beginRescore } from "../actions";

export const metadata: Metadata = { title: "Re-scoring" };

function CandidateForm({ model }: { model: string }): ReactNode {
  return (
    <Card
      title="Try a candidate"
      description="It takes the model check, then scores stored reports. Nothing runs again, and no verdict changes."
    >
      <ActionForm action={beginRescore}>
        <div className="grid gap-3 sm:grid-cols-2">
          <Input
            label="Model"
            name="model"
            mono
            required
            defaultValue={model}
            hint="Any model at the server's own endpoint."
          />
          <Input
            label="Reports"
            name="reports"
            type="number"
            min={1}
            max={1000}
            required
            defaultValue={50}
            hint="Those that people judged come first. Each is at most one model call."
          />
        </div>
        <Textarea label="Prompt" name="prompt" mono rows={10} className="text-xs" defaultValue={DEFAULT_INSTRUCTIONS} />
        <SubmitButton className="self-start">Re-score</SubmitButton>
      </ActionForm>
    </Card>
  );
}

export default async function RescoresPage(): Promise<ReactNode> {
  const viewer = await requirePermission("read");
  const rescores = await listRescores();
  const model = approverModel();
  const mayStart = model && can(viewer.role, "label");
  return (
    <>
      {mayStart && <CandidateForm model={model.name} />}
      {!mayStart && (!model || rescores.length === 0) && (
        <Card flush>
          <EmptyState icon={FlaskConical} title={model ? "No comparisons yet" : "Re-scoring needs a model"}>
            It compares a candidate model or prompt with the verdicts that you have, on stored reports.{" "}
            {model ? "A reviewer or an admin can start one." : NO_MODEL}
          </EmptyState>
        </Card>
      )}
      {rescores.length > 0 && (
        <Card flush title="Comparisons">
          <ul>
            {rescores.map((rescore) => (
              <li
                key={rescore.id}
                className="flex items-center justify-between gap-4 border-b px-4 py-2.5 last:border-b-0"
              >
                <div className="wrap-anywhere min-w-0">
                  <Link href={`/tuning/rescores/${rescore.id}`} prefetch={false} className="link font-medium">
                    <VisibleText oneLine>{rescore.model}</VisibleText>, {rescore.prompt ? "own" : "built-in"} prompt
                  </Link>
                  <p className="text-muted text-xs">
                    {plural(rescore.reports, "report")}. Started by{" "}
                    <VisibleText oneLine>{rescore.authorName}</VisibleText> <RelativeTime date={rescore.createdAt} />.
                  </p>
                </div>
                <RescoreStatus {...rescore} />
              </li>
            ))}
          </ul>
        </Card>
      )}
    </>
  );
}
