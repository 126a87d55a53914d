"use client";

import type { ComponentProps, ReactNode } from "react";
import { ErrorState } from "@/components/shell/error-state";
import { Standalone } from "@/components/shell/standalone";

export default function RootError(props: ComponentProps<typeof ErrorState>): ReactNode {
  return (
    <Standalone>
      <ErrorState {...props} />
    </Standalone>
  );
}
