import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

interface EmptyStateProps {
  icon: LucideIcon;
  title: string;
  /** `h1` when the empty state is the whole page. */
  as?: "p" | "h1";
  action?: ReactNode;
  children?: ReactNode;
}

export function EmptyState({ icon: Icon, title, as: Title = "p", action, children }: EmptyStateProps): ReactNode {
  return (
    <div className="flex flex-col items-center px-6 py-12 text-center">
      <span className="mb-3 flex size-10 items-center justify-center rounded-lg border bg-subtle text-muted">
        <Icon className="size-5" />
      </span>
      <Title className="font-medium text-base">{title}</Title>
      {children && <div className="mt-1 max-w-md text-balance text-muted">{children}</div>}
      {action && <div className="mt-5 flex flex-wrap justify-center gap-2">{action}</div>}
    </div>
  );
}
