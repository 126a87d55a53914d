import clsx from "clsx";
import type { ComponentProps, ReactNode } from "react";
import { ScrollRegion } from "./scroll-region";

/** Scrolls sideways when the page is too narrow for it. */
export function Table({ label, className, ...props }: ComponentProps<"table"> & { label: string }): ReactNode {
  return (
    <ScrollRegion label={label}>
      <table className={clsx("w-full border-collapse text-left", className)} {...props} />
    </ScrollRegion>
  );
}

export function Tr({ className, ...props }: ComponentProps<"tr">): ReactNode {
  return <tr className={clsx("border-b last:border-b-0 hover:bg-subtle", className)} {...props} />;
}

export function Th({ className, ...props }: ComponentProps<"th">): ReactNode {
  return (
    <th
      scope="col"
      className={clsx(
        "h-8 whitespace-nowrap border-b bg-subtle px-3 font-medium text-muted text-xs first:pl-4 last:pr-4",
        className,
      )}
      {...props}
    />
  );
}

export function Td({ className, ...props }: ComponentProps<"td">): ReactNode {
  return <td className={clsx("h-10 px-3 py-1.5 first:pl-4 last:pr-4", className)} {...props} />;
}
