import clsx from "clsx";
import { ChevronDown } from "lucide-react";
import { type ComponentProps, type ReactNode, useId } from "react";

const CONTROL =
  "w-full min-w-0 rounded-md border border-line-strong bg-surface px-2.5 shadow-control placeholder:text-muted " +
  "focus-visible:-outline-offset-1 disabled:opacity-50 aria-invalid:border-danger max-sm:text-[1rem]";

interface Labelled {
  label: string;
  /** Keeps the label for screen readers only. */
  hideLabel?: boolean;
  hint?: ReactNode;
  /** Sets the control's text in the code font. */
  mono?: boolean;
  className?: string;
}

interface ControlProps {
  id: string;
  "aria-describedby": string | undefined;
  className: string;
}

function Field({
  label,
  hideLabel,
  hint,
  mono,
  className,
  controlClass,
  render,
}: Labelled & { controlClass: string; render: (control: ControlProps) => ReactNode }): ReactNode {
  const id = useId();
  const hintId = hint ? `${id}-hint` : undefined;
  return (
    <div className={clsx("flex min-w-0 flex-col gap-1.5", className)}>
      <label htmlFor={id} className={hideLabel ? "sr-only" : "font-medium text-xs"}>
        {label}
      </label>
      {render({ id, "aria-describedby": hintId, className: clsx(CONTROL, controlClass, mono && "font-mono") })}
      {hint && (
        <p id={hintId} className="text-muted text-xs">
          {hint}
        </p>
      )}
    </div>
  );
}

function split<Props extends Labelled>(props: Props): [Labelled, Omit<Props, keyof Labelled>] {
  const { label, hideLabel, hint, mono, className, ...rest } = props;
  return [{ label, hideLabel, hint, mono, className }, rest];
}

export function Input(props: ComponentProps<"input"> & Labelled): ReactNode {
  const [field, rest] = split(props);
  return <Field {...field} controlClass="h-8" render={(control) => <input {...control} {...rest} />} />;
}

export function Textarea(props: ComponentProps<"textarea"> & Labelled): ReactNode {
  const [field, rest] = split(props);
  return <Field {...field} controlClass="py-1.5" render={(control) => <textarea {...control} {...rest} />} />;
}

export function Select(props: ComponentProps<"select"> & Labelled): ReactNode {
  const [field, rest] = split(props);
  return (
    <Field
      {...field}
      controlClass="h-8 appearance-none truncate pr-7"
      render={(control) => (
        <div className="relative flex">
          <select {...control} {...rest} />
          <ChevronDown className="pointer-events-none absolute top-2 right-2 text-muted" />
        </div>
      )}
    />
  );
}

export function Checkbox({ label, className, ...props }: ComponentProps<"input"> & { label: ReactNode }): ReactNode {
  return (
    <label className={clsx("inline-flex min-h-6 cursor-pointer items-center gap-2", className)}>
      <input type="checkbox" className="size-3.5 shrink-0" {...props} />
      {label}
    </label>
  );
}
