import type { ReactNode } from "react";
import { Page, PageHeader } from "@/components/ui/page";
import { Skeleton } from "@/components/ui/skeleton";

export default function OverviewLoading(): ReactNode {
  return (
    <Page>
      <PageHeader title="Overview" />
      <Skeleton />
    </Page>
  );
}
