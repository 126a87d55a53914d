"use client";

import clsx from "clsx";
import { X } from "lucide-react";
import { type ReactNode, useEffect, useId, useRef } from "react";
import { Button } from "./button";

interface DialogProps {
  open: boolean;
  onClose: () => void;
  title: string;
  description?: ReactNode;
  wide?: boolean;
  children: ReactNode;
}

/** The browser's own modal: it traps focus and closes on Escape, and injects no styles that the CSP would refuse. */
export function Dialog({ open, onClose, title, description, wide, children }: DialogProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();

  useEffect(() => {
    if (!open) return dialog.current?.close();
    dialog.current?.showModal();
    dialog.current
      ?.querySelector<HTMLElement>(
        "input:not([type=hidden], [type=checkbox], [type=radio]), input:checked[type=radio], textarea, select",
      )
      ?.focus();
  }, [open]);

  return (
    <dialog
      ref={dialog}
      aria-labelledby={titleId}
      onClose={onClose}
      className={clsx(
        "mx-auto mt-[10vh] max-h-[80vh] w-[calc(100vw-2rem)] whitespace-normal rounded-xl border bg-surface text-left text-ink shadow-overlay backdrop:bg-scrim",
        wide ? "max-w-3xl" : "max-w-lg",
      )}
    >
      {open && (
        <div className="flex flex-col gap-4 p-5">
          <div className="flex items-start justify-between gap-4">
            <div className="min-w-0">
              <h2 id={titleId} className="font-semibold text-base">
                {title}
              </h2>
              {description && <p className="wrap-anywhere mt-1 text-muted">{description}</p>}
            </div>
            <Button variant="ghost" size="icon" aria-label="Close" className="-mt-1 -mr-1" onClick={onClose}>
              <X />
            </Button>
          </div>
          {children}
        </div>
      )}
    </dialog>
  );
}
