import { ChevronLeft, ChevronRight, ScrollText, SearchX } from "lucide-react";
import type { Metadata } from "next";
import type { ReactNode } from "react";
import { z } from "zod";
import { AuditFilters } from "@/components/audit/audit-filters";
import { EntryList } from "@/components/audit/entry-list";
import { ExportLink } from "@/components/audit/export-link";
import { IndexingNotice } from "@/components/audit/indexing-notice";
import { ButtonLink } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { Notice } from "@/components/ui/notice";
import { PendingMark } from "@/components/ui/pending-mark";
import { givenValues, type SearchParams, withQuery } from "@/lib/domain/common/query";
import { auditFilterSchema } from "@/lib/domain/history/audit-filter";
import { requirePermission } from "@/lib/server/auth/viewer";
import { indexHistory } from "@/lib/server/history/indexer";
import { type EntryPage, filterChoices, pageOfEntries } from "@/lib/server/history/views";
import { attempt } from "@/lib/server/http/server-action";
import { parseOrRefuse } from "@/lib/server/problem";

export const metadata: Metadata = { title: "Audit" };

const rowSchema = z.coerce
  .bigint()
  .min(0n)
  .max(2n ** 53n)
  .optional()
  .catch(undefined);

function Results({ page, filter }: { page: EntryPage; filter: Record<string, string> }): ReactNode {
  const { entries, hasNewer, hasOlder } = page;
  const filtered = Object.keys(filter).length > 0;
  if (entries.length === 0) {
    return (
      <Card flush>
        {filtered ? (
          <EmptyState icon={SearchX} title="Nothing matches">
            Search finds whole words, and a path by its name or by a folder above it. Try fewer filters.
          </EmptyState>
        ) : (
          <EmptyState icon={ScrollText} title="Nothing here yet">
            Commands, decisions and changes appear as they happen.
          </EmptyState>
        )}
      </Card>
    );
  }
  const exports = Object.entries({ csv: "CSV", jsonl: "JSON Lines" }).map(([format, name]) => (
    <ExportLink key={format} filter={filter} format={format}>
      Export {name}
    </ExportLink>
  ));
  return (
    <>
      <Card flush title={filtered ? "Matching events" : "All events"} actions={exports}>
        <EntryList entries={entries} />
      </Card>
      {(hasNewer || hasOlder) && (
        <nav aria-label="Pages" className="flex justify-end gap-2">
          {hasNewer && (
            <ButtonLink prefetch={false} href={withQuery("/audit", { ...filter, after: entries[0]?.seq })}>
              <ChevronLeft />
              Newer
              <PendingMark />
            </ButtonLink>
          )}
          {hasOlder && (
            <ButtonLink prefetch={false} href={withQuery("/audit", { ...filter, before: entries.at(-1)?.seq })}>
              Older
              <ChevronRight />
              <PendingMark />
            </ButtonLink>
          )}
        </nav>
      )}
    </>
  );
}

export default async function AuditPage({ searchParams }: { searchParams: Promise<SearchParams> }): Promise<ReactNode> {
  await requirePermission("read");
  const asked = givenValues(Object.entries(await searchParams));
  const filter = Object.fromEntries(Object.entries(asked).filter(([name]) => name in auditFilterSchema.shape));
  const indexed = await indexHistory();
  const place = { before: rowSchema.parse(asked.before), after: rowSchema.parse(asked.after) };
  const [choices, found] = await Promise.all([
    filterChoices(),
    attempt(async () => pageOfEntries(parseOrRefuse(auditFilterSchema, filter), place)),
  ]);
  return (
    <>
      <AuditFilters values={filter} choices={choices} />
      {!indexed && <IndexingNotice />}
      {found.ok ? (
        <Results page={found.value} filter={filter} />
      ) : (
        <Notice tone="danger" role="alert" title="These filters cannot be applied">
          {found.message}
        </Notice>
      )}
    </>
  );
}
