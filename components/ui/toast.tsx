"use client";

import Link from "next/link";
import { createContext, type ReactNode, use, useEffect, useState } from "react";
import { VisibleText } from "./visible-text";

const SHOWN_MS = 6000;

interface Toast {
  message: string;
  link?: { href: string; label: string };
}

const ToastContext = createContext<(toast: Toast) => void>(() => undefined);

/** For a result that must outlast the page it happened on. */
export function useToast(): (toast: Toast) => void {
  return use(ToastContext);
}

export function ToastProvider({ children }: { children: ReactNode }): ReactNode {
  const [toast, setToast] = useState<Toast>();
  useEffect(() => {
    const timer = toast && setTimeout(() => setToast(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  return (
    <ToastContext value={setToast}>
      {children}
      <div role="status" className="pointer-events-none fixed inset-x-4 bottom-28 z-30 flex justify-end sm:bottom-18">
        {toast && (
          <p className="pointer-events-auto flex max-w-full items-baseline gap-2 rounded-lg border border-line-strong bg-surface px-3 py-2 shadow-overlay sm:max-w-md">
            <span className="font-medium">{toast.message}</span>
            {toast.link && (
              <Link href={toast.link.href} className="link min-w-0 flex-1 truncate font-mono text-xs">
                <VisibleText oneLine>{toast.link.label}</VisibleText>
              </Link>
            )}
          </p>
        )}
      </div>
    </ToastContext>
  );
}
