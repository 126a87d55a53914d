import type { ReactNode } from "react";
import { Page, PageHeader } from "@/components/ui/page";
import { Tabs } from "@/components/ui/tabs";

const TABS = [
  { href: "/tuning", label: "Thresholds" },
  { href: "/tuning/spot-checks", label: "Spot checks" },
  { href: "/tuning/sets", label: "Labelled sets" },
  { href: "/tuning/rescores", label: "Re-scoring" },
  { href: "/tuning/model", label: "Model check" },
];

export default function TuningLayout({ children }: { children: ReactNode }): ReactNode {
  return (
    <Page>
      <PageHeader
        title="Tuning"
        description="Try a change on what has already happened, before it applies to anything."
      />
      <Tabs label="Tuning" tabs={TABS} />
      {children}
    </Page>
  );
}
