import type { ReactNode } from "react";
import { Logo } from "./logo";

interface StandaloneProps {
  title?: string;
  description?: ReactNode;
  footer?: ReactNode;
  children: ReactNode;
}

/** A page outside the dashboard, such as signing in. */
export function Standalone({ title, description, footer, children }: StandaloneProps): ReactNode {
  return (
    <main className="mx-auto flex min-h-dvh w-full max-w-104 flex-col items-center gap-6 px-4 pt-[14vh] pb-8">
      <Logo />
      <div className="flex w-full flex-col gap-4 rounded-xl border bg-surface p-6 shadow-control">
        {title && (
          <div>
            <h1 className="font-semibold text-lg tracking-tight">{title}</h1>
            {description && <p className="wrap-anywhere mt-1 text-muted">{description}</p>}
          </div>
        )}
        {children}
      </div>
      {footer && <p className="text-balance px-2 text-center text-muted text-xs leading-5">{footer}</p>}
    </main>
  );
}
