import { ShieldCheck } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Card } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { formatCount } from "@/components/ui/format";
import { ShareBar } from "@/components/ui/share-bar";
import { withQuery } from "@/lib/domain/common/query";
import type { Overview } from "@/lib/domain/history/overview";

export function TopFindings({ findings, from }: { findings: Overview["findings"]; from?: string }): ReactNode {
  return (
    <Card title="Top findings" description="Commands in which each rule found something.">
      {findings.length === 0 ? (
        <EmptyState icon={ShieldCheck} title="No findings in this period" />
      ) : (
        <ol className="grid grid-cols-[minmax(0,auto)_minmax(3rem,1fr)_auto] items-center gap-x-3">
          {findings.map(({ rule, title, count }) => (
            <li key={rule} className="col-span-3 grid grid-cols-subgrid items-center">
              <Link
                href={withQuery("/audit", { type: "command", rule, from })}
                prefetch={false}
                className="truncate leading-7 hover:text-accent hover:underline"
              >
                {title}
              </Link>
              <ShareBar parts={[{ fill: "fill-accent", value: count }]} whole={findings[0]?.count ?? 0} />
              <span className="text-right text-xs tabular-nums">{formatCount(count)}</span>
            </li>
          ))}
        </ol>
      )}
    </Card>
  );
}
