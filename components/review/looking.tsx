"use client";

import type { ReactNode } from "react";
import { useOthersLooking } from "@/components/shell/live";
import { Avatar } from "@/components/ui/avatar";
import { revealHidden } from "@/components/ui/hidden-characters";

/** Who else has this command open. */
export function Looking({ commandId }: { commandId: string }): ReactNode {
  const names = useOthersLooking(commandId).map(({ name }) => revealHidden(name));
  const [first] = names;
  if (first === undefined) return null;
  return (
    <span title={names.join(", ")} className="flex min-w-0 items-center gap-1.5 text-muted text-xs">
      <Avatar name={first} />
      <span className="truncate">
        {names.length === 1 ? `${first} is` : `${first} and ${names.length - 1} more are`} looking
      </span>
    </span>
  );
}
