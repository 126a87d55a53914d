import { ListChecks } from "lucide-react";
import type { Metadata } from "next";
import Link from "next/link";
import type { ReactNode } from "react";
import { SpotCheckCard } from "@/components/tuning/spot-check-card";
import { Card } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { formatPercent, plural } from "@/components/ui/format";
import { can } from "@/lib/domain/roles";
import { requirePermission } from "@/lib/server/auth/viewer";
import { indexHistory } from "@/lib/server/history/indexer";
import { policyFor } from "@/lib/server/policies/in-force";
import { spotChecks } from "@/lib/server/tuning/labels";
import { saveLabel } from "../actions";

export const metadata: Metadata = { title: "Spot checks" };

export default async function SpotChecksPage(): Promise<ReactNode> {
  const viewer = await requirePermission("read");
  await indexHistory();
  const [{ checks, waiting }, { policy }] = await Promise.all([spotChecks(), policyFor(null)]);
  const action = can(viewer.role, "label") ? saveLabel : undefined;
  return (
    <>
      <p className="max-w-3xl text-muted">
        People decide only what is held, which says nothing about the rest. So the{" "}
        <Link href="/policies" className="link">
          default policy
        </Link>{" "}
        draws {formatPercent(policy.spotCheckRate)} of automatic verdicts at random. Say whether you would have accepted
        each command. Your answer changes the estimates, and nothing in the workspace.
      </p>
      {checks.length === 0 ? (
        <Card flush>
          <EmptyState icon={ListChecks} title="No spot checks are waiting">
            New ones are drawn as commands are scored.
          </EmptyState>
        </Card>
      ) : (
        <Card flush title={waiting > 0 ? `${plural(waiting, "spot check")} waiting` : "All spot checks are answered"}>
          <ol aria-label="Spot checks">
            {checks.map((check) => (
              <SpotCheckCard key={check.id} check={check} action={action} />
            ))}
          </ol>
        </Card>
      )}
    </>
  );
}
