"use client";

import type { ReactNode } from "react";
import { useLive } from "@/components/shell/live";
import { ButtonLink } from "@/components/ui/button";
import { VisibleText } from "@/components/ui/visible-text";
import { nextHold } from "@/lib/domain/review/live";

/** Takes the buttons' place when a hold ends while its page is open, however far down the reader is. */
export function HoldEnded({ commandId, decidedBy }: { commandId: string; decidedBy: string | undefined }): ReactNode {
  const { queue, viewerId } = useLive();
  const next = nextHold(queue.held, commandId, viewerId);
  return (
    <div className="flex items-center justify-between gap-4">
      <p className="wrap-anywhere text-muted">
        <VisibleText oneLine>{decidedBy ? `${decidedBy} answered this hold.` : "This hold has ended."}</VisibleText>
      </p>
      <ButtonLink href={next ? `/commands/${next.id}` : "/"} prefetch={false}>
        {next ? "Open the next hold" : "Back to the queue"}
      </ButtonLink>
    </div>
  );
}
