import clsx from "clsx";
import Link from "next/link";
import type { ComponentProps, ReactNode } from "react";

const VARIANTS = {
  primary: "border-transparent bg-ink text-surface shadow-control hover:bg-ink/85",
  secondary: "border-line-strong bg-surface shadow-control hover:bg-hover",
  danger: "border-line-strong bg-surface text-danger shadow-control hover:border-danger/40 hover:bg-danger-soft",
  ghost: "border-transparent text-muted hover:bg-hover hover:text-ink",
};

const SIZES = { sm: "h-7 px-2 text-xs", md: "h-8 px-3", lg: "h-10 px-4", icon: "size-7" };

export interface ButtonLook {
  variant?: keyof typeof VARIANTS;
  size?: keyof typeof SIZES;
  className?: string;
}

export function buttonClass({ variant = "secondary", size = "md", className }: ButtonLook = {}): string {
  return clsx(
    "inline-flex shrink-0 select-none items-center justify-center gap-1.5 whitespace-nowrap rounded-md border font-medium",
    "transition-colors disabled:pointer-events-none disabled:opacity-50",
    VARIANTS[variant],
    SIZES[size],
    className,
  );
}

export function Button({ variant, size, className, ...props }: ComponentProps<"button"> & ButtonLook): ReactNode {
  return <button type="button" className={buttonClass({ variant, size, className })} {...props} />;
}

export function ButtonLink({
  variant,
  size,
  className,
  ...props
}: ComponentProps<typeof Link> & ButtonLook): ReactNode {
  return <Link className={buttonClass({ variant, size, className })} {...props} />;
}
