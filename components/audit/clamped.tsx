"use client";

import clsx from "clsx";
import { type ReactNode, useEffect, useRef, useState } from "react";

/** Two lines of small text, with a button for the rest if there is more. */
export function Clamped({ children }: { children: ReactNode }): ReactNode {
  const text = useRef<HTMLParagraphElement>(null);
  const [open, setOpen] = useState(false);
  const [isCut, setCut] = useState(false);

  useEffect(() => {
    const shown = text.current;
    if (!shown || open) return;
    const observer = new ResizeObserver(() => setCut(shown.scrollHeight > shown.clientHeight + 1));
    observer.observe(shown);
    return () => observer.disconnect();
  }, [open]);

  return (
    <div className="text-xs">
      <p ref={text} className={clsx("wrap-anywhere text-muted", open ? "whitespace-pre-line" : "line-clamp-2")}>
        {children}
      </p>
      {isCut && (
        <button type="button" aria-expanded={open} onClick={() => setOpen(!open)} className="link leading-6">
          {open ? "Show less" : "Show all"}
        </button>
      )}
    </div>
  );
}
