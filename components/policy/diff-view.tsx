import clsx from "clsx";
import type { ReactNode } from "react";
import { VisibleText } from "@/components/ui/visible-text";
import type { DiffLine } from "@/lib/domain/policies/draft";

const LOOKS = {
  added: { Tag: "ins", mark: "+", className: "bg-ok-soft" },
  removed: { Tag: "del", mark: "−", className: "bg-danger-soft" },
  same: { Tag: "span", mark: "", className: "text-muted" },
  gap: { Tag: "span", mark: "⋯", className: "bg-subtle text-muted" },
} as const;

export function DiffView({ lines }: { lines: DiffLine[] }): ReactNode {
  if (lines.length === 0) return <p className="p-4 text-muted">No setting differs.</p>;
  return (
    <div className="py-1 font-mono text-xs leading-5">
      {lines.map(({ position, kind, text }) => {
        const { Tag, mark, className } = LOOKS[kind];
        return (
          <Tag key={position} className={clsx("flex min-h-5 pr-3 no-underline", className)}>
            <span className="w-8 shrink-0 select-none text-center">{mark}</span>
            <span className="wrap-anywhere min-w-0 whitespace-pre-wrap">
              <VisibleText>{text}</VisibleText>
            </span>
          </Tag>
        );
      })}
    </div>
  );
}
