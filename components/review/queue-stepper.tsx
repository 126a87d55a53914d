"use client";

import { ChevronDown, ChevronUp } from "lucide-react";
import type { ReactNode } from "react";
import { useLive } from "@/components/shell/live";
import { useShortcut } from "@/components/shell/shortcuts";
import { Button } from "@/components/ui/button";
import { formatCount } from "@/components/ui/format";
import { useReviewFlow } from "./review-flow";

export function QueueStepper({ commandId }: { commandId: string }): ReactNode {
  const { held, heldCount } = useLive().queue;
  const { open } = useReviewFlow();
  const place = held.findIndex(({ id }) => id === commandId);
  const previous = held[place - 1];
  const next = held[place + 1];
  const goBack = (): void => previous && open(previous.id);
  const goOn = (): void => next && open(next.id);
  useShortcut("k", goBack);
  useShortcut("j", goOn);
  if (heldCount === 0) return null;
  return (
    <div className="ml-auto flex shrink-0 items-center gap-1">
      <span className="mr-1 text-muted text-xs tabular-nums">
        {place >= 0 ? `${place + 1} of ${formatCount(heldCount)}` : `${formatCount(heldCount)} held`}
      </span>
      <Button size="icon" aria-label="Previous in the queue" title="Previous (k)" disabled={!previous} onClick={goBack}>
        <ChevronUp />
      </Button>
      <Button size="icon" aria-label="Next in the queue" title="Next (j)" disabled={!next} onClick={goOn}>
        <ChevronDown />
      </Button>
    </div>
  );
}
