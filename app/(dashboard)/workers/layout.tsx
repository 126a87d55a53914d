import type { ReactNode } from "react";
import { Page, PageHeader } from "@/components/ui/page";
import { Tabs } from "@/components/ui/tabs";

const TABS = [
  { href: "/workers", label: "Machines" },
  { href: "/workers/coverage", label: "Coverage" },
  { href: "/workers/floors", label: "Floors" },
];

export default function WorkersLayout({ children }: { children: ReactNode }): ReactNode {
  return (
    <Page>
      <PageHeader
        title="Workers"
        description="A worker runs commands where their workspace is. It holds one token and cannot decide."
      />
      <Tabs label="Workers" tabs={TABS} />
      {children}
    </Page>
  );
}
