import type { ReactNode } from "react";
import { revealHidden, splitHidden } from "./hidden-characters";

/** Past this the names are plain text, so that a flood of control characters cannot stall the page with elements. */
const MAX_PIECES = 100;

interface VisibleTextProps {
  children: string;
  /** Shows each line break as a mark, so that a second line cannot hide in a one-line row. */
  oneLine?: boolean;
}

/** Untrusted text, with each character that could hide or reorder it replaced by its name. */
export function VisibleText({ children, oneLine }: VisibleTextProps): ReactNode {
  const shown = oneLine ? children.replaceAll("\n", " ↵ ") : children;
  const pieces = splitHidden(shown);
  if (pieces.length > MAX_PIECES) return revealHidden(shown);
  return pieces.map(({ offset, text, hidden }) =>
    hidden ? (
      <span
        key={offset}
        title="Hidden character"
        className="mx-px rounded-sm border border-warn/40 bg-warn-soft px-0.5 font-mono text-[0.8em] text-warn"
      >
        {text}
      </span>
    ) : (
      text
    ),
  );
}
