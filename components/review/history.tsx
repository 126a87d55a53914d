import type { ReactNode } from "react";
import { Card } from "@/components/ui/card";
import { RelativeTime } from "@/components/ui/relative-time";
import { VisibleText } from "@/components/ui/visible-text";
import type { HistoryRow } from "@/lib/domain/review/command-view";

function describeKind(kind: string): string {
  return kind.replace(/^command\./, "").replace(/[._]/g, " ");
}

export function History({ rows }: { rows: HistoryRow[] }): ReactNode {
  return (
    <Card id="history" title="History">
      <ol className="flex flex-col gap-2">
        {rows.map(({ seq, at, kind, answer, actor, reason }) => (
          <li
            key={seq}
            className="grid grid-cols-[minmax(0,1fr)_auto] gap-x-3 text-xs sm:grid-cols-[9rem_minmax(0,1fr)_auto]"
          >
            <span className="font-medium first-letter:uppercase">{answer ?? describeKind(kind)}</span>
            <span className="wrap-anywhere text-muted max-sm:order-last max-sm:col-span-2">
              <VisibleText oneLine>{reason ? `${actor}: ${reason}` : actor}</VisibleText>
            </span>
            <span className="text-muted">
              <RelativeTime date={at} />
            </span>
          </li>
        ))}
      </ol>
    </Card>
  );
}
