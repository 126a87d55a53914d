import type { ReactNode } from "react";
import { RelativeTime } from "@/components/ui/relative-time";

export function Wait({ heldAt, deadlineAt }: { heldAt: string; deadlineAt: string | null }): ReactNode {
  return (
    <span className="whitespace-nowrap text-xs leading-5">
      Waiting <RelativeTime date={heldAt} bare />
      {deadlineAt && (
        <span className="text-muted">
          {" · expires "}
          <RelativeTime date={deadlineAt} />
        </span>
      )}
    </span>
  );
}
