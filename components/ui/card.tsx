import clsx from "clsx";
import type { ReactNode } from "react";

interface CardProps {
  id?: string;
  title?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  /** Leaves out the body's padding, for a table or a list. */
  flush?: boolean;
  className?: string;
  children: ReactNode;
}

export function Card({ id, title, description, actions, flush, className, children }: CardProps): ReactNode {
  return (
    <section id={id} className={clsx("min-w-0 overflow-clip rounded-lg border bg-surface", className)}>
      {title && (
        <header className="flex min-h-11 flex-wrap items-center justify-between gap-x-4 gap-y-2 border-b px-4 py-2">
          <div className="min-w-0">
            <h2 className="font-medium">{title}</h2>
            {description && <p className="text-muted text-xs">{description}</p>}
          </div>
          {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
        </header>
      )}
      {flush ? children : <div className="p-4">{children}</div>}
    </section>
  );
}
