import clsx from "clsx";
import { CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { TONE_SURFACE, TONE_TEXT, type Tone } from "./tone";

const ICONS: Record<Tone, LucideIcon> = {
  neutral: Info,
  accent: Info,
  ok: CircleCheck,
  warn: TriangleAlert,
  danger: CircleAlert,
};

type NoticeProps = ComponentProps<"div"> & { tone?: Tone; title?: string };

/** Give it `role="alert"` or `role="status"` when it answers something the person just did. */
export function Notice({ tone = "neutral", title, className, children, ...props }: NoticeProps): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className={clsx("flex gap-2.5 rounded-lg border px-3 py-2", TONE_SURFACE[tone], className)} {...props}>
      <Icon className={clsx("mt-0.5", TONE_TEXT[tone])} />
      <div className="wrap-anywhere min-w-0 flex-1">
        {title && <p className="font-medium">{title}</p>}
        {children}
      </div>
    </div>
  );
}
