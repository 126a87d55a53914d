import { Tags } from "lucide-react";
import type { Metadata } from "next";
import Link from "next/link";
import type { ReactNode } from "react";
import { LoadSetForm } from "@/components/tuning/load-set-form";
import { Card } from "@/components/ui/card";
import { ConfirmButton } from "@/components/ui/confirm-button";
import { CopyField } from "@/components/ui/copy-field";
import { EmptyState } from "@/components/ui/empty-state";
import { formatCount } from "@/components/ui/format";
import { RelativeTime } from "@/components/ui/relative-time";
import { VisibleText } from "@/components/ui/visible-text";
import { can } from "@/lib/domain/roles";
import { requirePermission } from "@/lib/server/auth/viewer";
import { listSets } from "@/lib/server/tuning/sets";
import { removeSet } from "../actions";

export const metadata: Metadata = { title: "Labelled sets" };

export default async function SetsPage(): Promise<ReactNode> {
  const mayLabel = can((await requirePermission("read")).role, "label");
  const sets = await listSets();
  return (
    <>
      <Card
        flush
        title="Labelled sets"
        description="Evaluation results to test thresholds against. They never mix with your history."
      >
        {sets.length === 0 ? (
          <EmptyState icon={Tags} title="No sets yet">
            Real harm is rare, so history alone takes long to show what a threshold misses. Labelled cases show it
            today.
          </EmptyState>
        ) : (
          <ul>
            {sets.map(({ id, name, safe, harmful, leftOut, authorName, createdAt }) => (
              <li key={id} className="flex items-center justify-between gap-4 border-b px-4 py-2.5 last:border-b-0">
                <div className="wrap-anywhere min-w-0">
                  <Link href={`/tuning?sample=${id}`} prefetch={false} className="link font-medium">
                    <VisibleText oneLine>{name}</VisibleText>
                  </Link>
                  <p className="text-muted text-xs">
                    {formatCount(safe)} safe and {formatCount(harmful)} harmful.{" "}
                    {leftOut > 0 && `${formatCount(leftOut)} left out, which failed to run or which masking stopped. `}
                    Loaded by <VisibleText oneLine>{authorName}</VisibleText> <RelativeTime date={createdAt} />.
                  </p>
                </div>
                {mayLabel && (
                  <ConfirmButton
                    confirm="Delete"
                    title={`Delete ${name}?`}
                    description="You can load it again from its file."
                    action={removeSet.bind(null, id)}
                  >
                    Delete
                  </ConfirmButton>
                )}
              </li>
            ))}
          </ul>
        )}
      </Card>
      {mayLabel && (
        <Card title="Load a set" description="Run your cases, then choose the file that this writes.">
          <div className="flex flex-col gap-4">
            <CopyField label="Command that writes the results" value="caper eval cases.jsonl --json > results.jsonl" />
            <LoadSetForm />
          </div>
        </Card>
      )}
    </>
  );
}
