import type { ReactNode } from "react";
import { Skeleton } from "@/components/audit/skeleton";
import { Page, PageHeader } from "@/components/ui/page";

export default function OverviewLoading(): ReactNode {
  return (
    <Page>
      <PageHeader title="Overview" />
      <Skeleton />
    </Page>
  );
}
