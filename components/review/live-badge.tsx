import { Radio } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";

export function LiveBadge(): ReactNode {
  return (
    <Badge tone="accent">
      <Radio />
      Live connection
    </Badge>
  );
}
