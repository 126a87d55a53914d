import type { ReactNode } from "react";

/** The column that a dashboard page's header and cards stand in. */
export function Page({ children }: { children: ReactNode }): ReactNode {
  return <div className="mx-auto flex w-full max-w-7xl flex-col gap-5 px-4 py-5 sm:px-8 sm:py-7">{children}</div>;
}

interface PageHeaderProps {
  title: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
}

export function PageHeader({ title, description, actions }: PageHeaderProps): ReactNode {
  return (
    <header className="flex flex-wrap items-start justify-between gap-x-6 gap-y-3">
      <div className="min-w-0">
        <h1 className="wrap-anywhere font-semibold text-xl tracking-tight">{title}</h1>
        {description && <p className="mt-0.5 max-w-3xl text-muted">{description}</p>}
      </div>
      {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
    </header>
  );
}
