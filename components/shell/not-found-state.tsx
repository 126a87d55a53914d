import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { ButtonLink } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";

export function NotFoundState(): ReactNode {
  return (
    <div className="my-auto">
      <EmptyState
        as="h1"
        icon={SearchX}
        title="Nothing is at this address"
        action={<ButtonLink href="/">Go to the queue</ButtonLink>}
      >
        The link may be incomplete, or belong to another Caper installation.
      </EmptyState>
    </div>
  );
}
