import type { ReactNode } from "react";
import { NotFoundState } from "@/components/shell/not-found-state";
import { Standalone } from "@/components/shell/standalone";

export default function RootNotFound(): ReactNode {
  return (
    <Standalone>
      <NotFoundState />
    </Standalone>
  );
}
