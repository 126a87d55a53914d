import type { ReactNode } from "react";
import { splitHidden } from "./hidden-characters";

interface VisibleTextProps {
  children: string;
  /** Shows each line break as a mark, so that a second line cannot hide in a one-line row. */
  oneLine?: boolean;
}

/** Untrusted text, with each character that could hide or reorder it replaced by its name. */
export function VisibleText({ children, oneLine }: VisibleTextProps): ReactNode {
  const pieces = splitHidden(oneLine ? children.replaceAll("\n", " ↵ ") : children);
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
