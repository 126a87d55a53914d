import { cookies } from "next/headers";
import type { ReactNode } from "react";
import { AppShell } from "@/components/shell/app-shell";
import { parseTheme, THEME_COOKIE } from "@/components/shell/theme";
import { requirePermission } from "@/lib/server/auth/viewer";
import { approverModel } from "@/lib/server/commands/model";
import { loadQueueState } from "@/lib/server/review/queue-state";
import { leave, saveTheme } from "./account/actions";

export default async function DashboardLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const { userId, name } = await requirePermission("read");
  return (
    <AppShell
      viewer={{ id: userId, name }}
      model={approverModel()?.name ?? null}
      queue={await loadQueueState()}
      theme={parseTheme((await cookies()).get(THEME_COOKIE)?.value)}
      saveTheme={saveTheme}
      signOut={leave}
    >
      {children}
    </AppShell>
  );
}
