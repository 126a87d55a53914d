import type { ComponentProps, ReactNode } from "react";

/** The last row of a list that has more to show. */
export function MoreButton(props: ComponentProps<"button">): ReactNode {
  return (
    <button
      type="button"
      className="block w-full border-t px-4 py-2 text-left font-medium text-accent text-xs hover:bg-subtle focus-visible:-outline-offset-2"
      {...props}
    />
  );
}
