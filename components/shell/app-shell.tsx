import { LogOut } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Avatar } from "@/components/ui/avatar";
import { Button } from "@/components/ui/button";
import { ToastProvider } from "@/components/ui/toast";
import { VisibleText } from "@/components/ui/visible-text";
import type { QueueState } from "@/lib/domain/review/live";
import { ApproverNote, type ShownModel } from "./approver-note";
import { Banners } from "./banners";
import { LiveProvider } from "./live";
import { Logo } from "./logo";
import { Navigation } from "./navigation";
import { ShortcutHelp } from "./shortcut-help";
import type { Theme } from "./theme";
import { ThemeButton } from "./theme-button";

interface AppShellProps {
  viewer: { id: string; name: string };
  /** Null when the rules score alone. */
  model: ShownModel | null;
  queue: QueueState;
  theme: Theme;
  saveTheme: (theme: Theme) => Promise<void>;
  signOut: () => Promise<void>;
  children: ReactNode;
}

export function AppShell({ viewer, model, queue, theme, saveTheme, signOut, children }: AppShellProps): ReactNode {
  return (
    <LiveProvider viewerId={viewer.id} rendered={queue}>
      <ToastProvider>
        <div className="flex min-h-dvh max-lg:flex-col">
          <header className="flex shrink-0 max-lg:flex-wrap max-lg:justify-between max-lg:border-b lg:sticky lg:top-0 lg:h-dvh lg:w-52 lg:flex-col lg:border-r">
            <a
              href="#content"
              className="fixed top-2 left-2 z-40 not-focus:sr-only rounded-md bg-surface px-3 py-2 shadow-overlay"
            >
              Skip to content
            </a>
            <Link href="/" prefetch={false} className="m-2 flex h-8 items-center rounded-md px-2 max-lg:mb-0">
              <Logo />
            </Link>
            <Navigation />
            <ApproverNote model={model} />
            <div className="flex items-center p-2 max-lg:pb-0">
              <Link
                href="/account"
                prefetch={false}
                title="Your account"
                className="flex h-8 min-w-0 flex-1 items-center gap-2 rounded-md px-1.5 font-medium hover:bg-hover"
              >
                <Avatar name={viewer.name} />
                <span className="truncate max-lg:sr-only">
                  <VisibleText oneLine>{viewer.name}</VisibleText>
                </span>
              </Link>
              <ShortcutHelp />
              <ThemeButton initial={theme} save={saveTheme} />
              <form action={signOut} className="flex">
                <Button type="submit" variant="ghost" size="icon" aria-label="Sign out" title="Sign out">
                  <LogOut />
                </Button>
              </form>
            </div>
          </header>
          <main id="content" className="flex min-w-0 flex-1 flex-col bg-surface">
            <Banners />
            {children}
          </main>
        </div>
      </ToastProvider>
    </LiveProvider>
  );
}
