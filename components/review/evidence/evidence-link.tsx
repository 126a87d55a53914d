"use client";

import clsx from "clsx";
import { createContext, type ReactNode, use, useEffect, useMemo, useState } from "react";
import { VisibleText } from "@/components/ui/visible-text";

/** A new object for each click, so that following the same link twice scrolls twice. */
type Target = { id: string } | undefined;

const TargetContext = createContext<{ target: Target; setTarget: (target: Target) => void }>({
  target: undefined,
  setTarget: () => undefined,
});

/** Tracks which entry of the report was linked to. A list may have to fetch or unfold it first, which `#id` cannot do. */
export function EvidenceProvider({ children }: { children: ReactNode }): ReactNode {
  const [target, setTarget] = useState<Target>();
  useEffect(() => {
    if (location.hash) setTarget({ id: location.hash.slice(1) });
  }, []);
  const value = useMemo(() => ({ target, setTarget }), [target]);
  return <TargetContext value={value}>{children}</TargetContext>;
}

export function useEvidenceTarget(): Target {
  return use(TargetContext).target;
}

export function EvidenceLink({ id, label, quiet }: { id: string; label: string; quiet?: boolean }): ReactNode {
  const { setTarget } = use(TargetContext);
  return (
    <a
      href={`#${id}`}
      className={clsx(
        quiet ? "quiet-link" : "link",
        "inline-block min-h-6 min-w-6 max-w-full truncate align-bottom font-mono text-xs leading-6",
      )}
      onClick={(event) => {
        event.preventDefault();
        history.replaceState(null, "", `#${id}`);
        setTarget({ id });
      }}
    >
      <VisibleText oneLine>{label}</VisibleText>
    </a>
  );
}

/** An entry of the report, which comes into view and takes the focus when it is linked to. */
export function EvidenceItem({
  id,
  className,
  children,
}: {
  id: string;
  className?: string;
  children: ReactNode;
}): ReactNode {
  const target = useEvidenceTarget();
  const current = target?.id === id ? target : undefined;
  useEffect(() => {
    const element = current && document.getElementById(current.id);
    element?.focus({ preventScroll: true });
    element?.scrollIntoView({ block: "start" });
  }, [current]);
  return (
    <li id={id} tabIndex={-1} className={clsx("-outline-offset-2", current && "outline-2 outline-accent", className)}>
      {children}
    </li>
  );
}
