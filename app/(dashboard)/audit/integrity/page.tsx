import type { Metadata } from "next";
import type { ReactNode } from "react";
import { CheckpointForm } from "@/components/audit/checkpoint-form";
import { RetentionForm } from "@/components/audit/retention-form";
import { StreamCard } from "@/components/audit/stream-card";
import { VerifyForm } from "@/components/audit/verify-form";
import { Card } from "@/components/ui/card";
import { plural } from "@/components/ui/format";
import { can } from "@/lib/domain/roles";
import { streamStatus } from "@/lib/server/audit/stream/stream";
import { requirePermission } from "@/lib/server/auth/viewer";
import { retentionDays } from "@/lib/server/history/retention";
import { saveRetention, signChain, verifyChain } from "./actions";

export const metadata: Metadata = { title: "Integrity and retention" };

export default async function IntegrityPage(): Promise<ReactNode> {
  const viewer = await requirePermission("read");
  const [days, stream] = await Promise.all([retentionDays(), streamStatus(process.env)]);
  return (
    <div className="grid items-start gap-5 lg:grid-cols-2">
      <Card
        title="Verify"
        description="Checks the chain of audit rows, then every command, decision, report and count against it."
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
        {can(viewer.role, "editPolicy") && <RetentionForm days={days} action={saveRetention} />}
      </Card>
      <StreamCard status={stream} className="lg:col-span-2" />
    </div>
  );
}
