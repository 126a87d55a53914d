import type { Metadata } from "next";
import type { ReactNode } from "react";
import { CheckpointForm } from "@/components/audit/checkpoint-form";
import { VerifyForm } from "@/components/audit/verify-form";
import { ActionForm, SubmitButton } from "@/components/ui/action-form";
import { Card } from "@/components/ui/card";
import { Input } from "@/components/ui/field";
import { plural } from "@/components/ui/format";
import { can } from "@/lib/domain/roles";
import { requirePermission } from "@/lib/server/auth/viewer";
import { retentionDays } from "@/lib/server/history/retention";
import { saveRetention, signChain, verifyChain } from "./actions";

export const metadata: Metadata = { title: "Integrity and retention" };

export default async function IntegrityPage(): Promise<ReactNode> {
  const viewer = await requirePermission("read");
  const days = await retentionDays();
  return (
    <div className="grid items-start gap-5 lg:grid-cols-2">
      <Card
        title="Verify"
        description="Each row holds the hash of the one before, so an edited, removed or reordered row shows."
      >
        <VerifyForm action={verifyChain} />
      </Card>
      <Card title="Checkpoint" description="On the server, caper audit checkpoint prints the same.">
        <CheckpointForm action={signChain} />
      </Card>
      <Card
        title="Retention"
        description={`Reports and output are kept ${days === null ? "for good" : `for ${plural(days, "day")}`}.`}
        className="lg:col-span-2"
      >
        <p className="max-w-3xl text-muted">
          Retention drops a finished command's report, with its diffs, and its output. Its text, findings, verdict and
          audit rows stay, it is still found by the paths it touched, and the chain stays whole. What is dropped cannot
          be brought back or re-scored.
        </p>
        {can(viewer.role, "editPolicy") && (
          <ActionForm action={saveRetention} success="Saved. Older reports go within the hour." className="mt-4">
            <div className="flex items-end gap-2">
              <Input
                label="Days to keep reports"
                name="days"
                type="number"
                min={1}
                placeholder="For good"
                defaultValue={days ?? ""}
                className="w-44"
              />
              <SubmitButton variant="secondary">Save</SubmitButton>
            </div>
          </ActionForm>
        )}
      </Card>
    </div>
  );
}
