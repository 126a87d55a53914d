import type { ReactNode } from "react";
import { Td, Th } from "@/components/ui/table";
import { VisibleText } from "@/components/ui/visible-text";

/** A row's name, with a line of detail below it. */
export function NameCell({
  name,
  detail,
  children,
}: {
  name: string;
  detail: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <Td className="wrap-anywhere min-w-44">
      <span className="flex flex-wrap items-center gap-x-2 font-medium">
        <span>
          <VisibleText oneLine>{name}</VisibleText>
        </span>
        {children}
      </span>
      <span className="block text-muted text-xs">
        <VisibleText oneLine>{detail}</VisibleText>
      </span>
    </Td>
  );
}

export function ActionsHeading(): ReactNode {
  return (
    <Th>
      <span className="sr-only">Actions</span>
    </Th>
  );
}
