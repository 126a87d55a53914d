import type { ReactNode } from "react";
import { Page, PageHeader } from "@/components/ui/page";
import { Tabs } from "@/components/ui/tabs";

const TABS = [
  { href: "/audit", label: "History" },
  { href: "/audit/integrity", label: "Integrity and retention" },
];

export default function AuditLayout({ children }: { children: ReactNode }): ReactNode {
  return (
    <Page>
      <PageHeader title="Audit" description="Every command, decision and change, with who, when and why." />
      <Tabs label="Audit" tabs={TABS} />
      {children}
    </Page>
  );
}
