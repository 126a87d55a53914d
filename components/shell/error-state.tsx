"use client";

import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";

export function ErrorState({ error, retry }: { error: Error & { digest?: string }; retry: () => void }): ReactNode {
  return (
    <div className="my-auto">
      <EmptyState
        as="h1"
        icon={TriangleAlert}
        title="This page could not be loaded"
        action={<Button onClick={() => retry()}>Try again</Button>}
      >
        Held commands stay held. If it happens again, run <code>caper doctor</code>
        {error.digest ? `, and look for ${error.digest} in the server's log.` : "."}
      </EmptyState>
    </div>
  );
}
