import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";

export function RescoreStatus({
  finishedAt,
  stoppedBy,
}: {
  finishedAt: Date | null;
  stoppedBy: string | null;
}): ReactNode {
  if (!finishedAt) return <Badge tone="accent">Running</Badge>;
  return stoppedBy ? <Badge tone="warn">Stopped</Badge> : <Badge tone="ok">Finished</Badge>;
}
