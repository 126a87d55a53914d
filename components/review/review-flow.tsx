"use client";

import { useRouter } from "next/navigation";
import { createContext, type ReactNode, use, useEffect, useTransition } from "react";
import { useLive } from "@/components/shell/live";
import { LoadingBar } from "@/components/ui/pending-mark";

interface Flow {
  /** Another page is on its way, so a key would be meant for that one. */
  leaving: boolean;
  open: (commandId: string) => void;
}

const FlowContext = createContext<Flow>({ leaving: false, open: () => undefined });

export function useReviewFlow(): Flow {
  return use(FlowContext);
}

/** Keeps a command's page current, and moves from it to another command. */
export function ReviewFlow({
  id,
  revision,
  children,
}: {
  id: string;
  revision: string;
  children: ReactNode;
}): ReactNode {
  const router = useRouter();
  const [leaving, startLeaving] = useTransition();
  const { command } = useLive();
  const newer = command?.id === id && command.revision > revision ? command.revision : undefined;
  useEffect(() => {
    if (newer && !leaving) router.refresh();
  }, [newer, leaving, router]);

  const open = (commandId: string): void => startLeaving(() => router.push(`/commands/${commandId}`));
  return (
    <FlowContext value={{ leaving, open }}>
      {leaving && <LoadingBar />}
      {children}
    </FlowContext>
  );
}
