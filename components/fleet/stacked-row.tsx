import clsx from "clsx";
import type { ReactNode } from "react";
import { Td, Tr } from "@/components/ui/table";

/** A table's row that, on a narrow screen, becomes a block with its cells below its first. Hide the table's head there. */
export function StackedRow({ children }: { children: ReactNode }): ReactNode {
  return (
    <Tr className="max-md:flex max-md:flex-wrap max-md:items-center max-md:gap-x-4 max-md:gap-y-1.5 max-md:px-4 max-md:py-3 max-md:*:h-auto max-md:*:p-0! max-md:*:first:w-full">
      {children}
    </Tr>
  );
}

interface StackedCellProps {
  /** Stands in for the column's heading. */
  label?: string;
  /** Shares its line with its neighbours. */
  isShort?: boolean;
  className?: string;
  children: ReactNode;
}

export function StackedCell({ label, isShort, className, children }: StackedCellProps): ReactNode {
  return (
    <Td className={clsx(!isShort && "max-md:wrap-anywhere max-md:w-full", className)}>
      {label && <span className="mr-1.5 text-muted text-xs md:hidden">{label}</span>}
      {children}
    </Td>
  );
}
