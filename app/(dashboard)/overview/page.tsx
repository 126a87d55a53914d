import { ChartColumn } from "lucide-react";
import type { Metadata } from "next";
import type { ReactNode } from "react";
import { IndexingNotice } from "@/components/audit/indexing-notice";
import { Agreement } from "@/components/overview/agreement";
import { ModelCost } from "@/components/overview/model-use";
import { TopFindings } from "@/components/overview/top-findings";
import { commandsOn, DurationTrend, Headline, HoldRateTrend, VerdictTrend } from "@/components/overview/trends";
import { ButtonLink } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { Select } from "@/components/ui/field";
import { Page, PageHeader } from "@/components/ui/page";
import { QueryForm } from "@/components/ui/query-form";
import { givenValues, type SearchParams } from "@/lib/domain/common/query";
import { PERIODS, periodOf } from "@/lib/domain/history/days";
import { can } from "@/lib/domain/roles";
import { requirePermission } from "@/lib/server/auth/viewer";
import { indexHistory } from "@/lib/server/history/indexer";
import { overviewOf } from "@/lib/server/history/overview";
import { savePrice } from "./actions";

export const metadata: Metadata = { title: "Overview" };

export default async function OverviewPage({
  searchParams,
}: {
  searchParams: Promise<SearchParams>;
}): Promise<ReactNode> {
  const viewer = await requirePermission("read");
  const period = periodOf(givenValues(Object.entries(await searchParams)).days);
  const indexed = await indexHistory();
  const overview = await overviewOf(period);
  const { days, models } = overview;
  return (
    <Page>
      <PageHeader
        title="Overview"
        description="How the approver and your reviewers are doing, by day in UTC."
        actions={
          <QueryForm values={{ days: String(period) }}>
            <Select label="Period" hideLabel name="days" defaultValue={period}>
              {PERIODS.map((length) => (
                <option key={length} value={length}>
                  Last {length} days
                </option>
              ))}
            </Select>
          </QueryForm>
        }
      />
      {!indexed && <IndexingNotice />}
      {days.some((day) => commandsOn(day) > 0) ? (
        <>
          <Headline overview={overview} />
          <VerdictTrend days={days} />
          <div className="grid gap-5 lg:grid-cols-2">
            <HoldRateTrend days={days} />
            <DurationTrend title="Time to decision" overview={overview} of="waits" />
            <TopFindings findings={overview.findings} from={days[0]?.day} />
            <Agreement answers={overview.answers} />
          </div>
          {models.length > 0 && <DurationTrend title="Model latency" overview={overview} of="latencies" />}
          <ModelCost models={models} savePrice={can(viewer.role, "editPolicy") ? savePrice : undefined} />
        </>
      ) : (
        <Card flush>
          <EmptyState
            icon={ChartColumn}
            title={`No commands in the last ${period} days`}
            action={<ButtonLink href="/">Go to the queue</ButtonLink>}
          >
            Charts appear once a command has been scored.
          </EmptyState>
        </Card>
      )}
    </Page>
  );
}
