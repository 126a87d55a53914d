import { cookies } from "next/headers";
import type { ReactNode } from "react";
import { AppShell } from "@/components/shell/app-shell";
import { parseTheme, THEME_COOKIE } from "@/components/shell/theme";
import { requirePermission } from "@/lib/server/auth/viewer";
import { readApprover } from "@/lib/server/model/checks";
import { loadQueueState } from "@/lib/server/review/queue-state";
import { leave, saveTheme } from "./account/actions";

export default async function DashboardLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const { userId, name } = await requirePermission("read");
  const approver = await readApprover();
  return (
    <AppShell
      viewer={{ id: userId, name }}
      model={approver && { name: approver.name, check: approver.check.status.state }}
      queue={await loadQueueState()}
      theme={parseTheme((await cookies()).get(THEME_COOKIE)?.value)}
      saveTheme={saveTheme}
      signOut={leave}
    >
      {children}
    </AppShell>
  );
}
