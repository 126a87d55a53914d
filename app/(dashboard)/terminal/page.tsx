import type { Metadata } from "next";
import type { ReactNode } from "react";
import { TerminalSignIn } from "@/components/review/terminal-sign-in";
import { Notice } from "@/components/ui/notice";
import { Page, PageHeader } from "@/components/ui/page";
import { can } from "@/lib/domain/roles";
import { requirePermission } from "@/lib/server/auth/viewer";
import { createTerminalToken } from "./actions";

export const metadata: Metadata = { title: "Review in a terminal" };

export default async function TerminalPage(): Promise<ReactNode> {
  const viewer = await requirePermission("read");
  return (
    <Page>
      <PageHeader
        title="Review in a terminal"
        description="Sign in once on your machine. You can then decide holds in a terminal, and your own agent's in Claude Code's prompt."
      />
      {can(viewer.role, "decide") ? (
        <TerminalSignIn create={createTerminalToken} />
      ) : (
        <Notice>Only reviewers and admins decide holds. Ask an admin for one of those roles.</Notice>
      )}
    </Page>
  );
}
