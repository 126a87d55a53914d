import type { Metadata } from "next";
import type { ReactNode } from "react";
import { DemoButton } from "@/components/review/queue/demo-button";
import { NotifyButton } from "@/components/review/queue/notify-button";
import { Queue } from "@/components/review/queue/queue";
import { SubmitDialog } from "@/components/review/queue/submit-dialog";
import { ButtonLink } from "@/components/ui/button";
import { Page, PageHeader } from "@/components/ui/page";
import { can } from "@/lib/domain/roles";
import { requirePermission } from "@/lib/server/auth/viewer";
import { recentFolders } from "@/lib/server/review/recent-folders";
import { runDemo, submit } from "./actions";

export const metadata: Metadata = { title: "Queue" };

export default async function QueuePage(): Promise<ReactNode> {
  const viewer = await requirePermission("read");
  const maySubmit = can(viewer.role, "submit");
  return (
    <Page>
      <PageHeader
        title="Queue"
        description="Commands that ran in a snapshot and wait for a person's verdict."
        actions={
          <>
            {can(viewer.role, "decide") && (
              <ButtonLink href="/terminal" prefetch={false} className="max-sm:hidden">
                Review in a terminal
              </ButtonLink>
            )}
            <NotifyButton />
            {maySubmit && <SubmitDialog submit={submit} folders={await recentFolders(viewer.userId)} />}
          </>
        }
      />
      <Queue demo={maySubmit && <DemoButton run={runDemo} />} />
    </Page>
  );
}
