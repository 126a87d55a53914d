"use client";

import { usePathname, useRouter } from "next/navigation";
import { type ComponentProps, type ReactNode, useEffect, useRef, useTransition } from "react";
import { givenValues, withQuery } from "@/lib/domain/common/query";
import { LoadingBar } from "./pending-mark";

type QueryFormProps = ComponentProps<"form"> & {
  /** What the URL says now, by field. */
  values: Record<string, string | undefined>;
  /** By field: the other parameters of the URL that outlast a change of it. */
  keeps?: Record<string, string[]>;
};

/** A date that is still being typed is not valid, as long as its field has a `min`. */
function isChosen(field: EventTarget): field is HTMLSelectElement | HTMLInputElement {
  if (field instanceof HTMLInputElement) return field.type === "date" && field.validity.valid;
  return field instanceof HTMLSelectElement;
}

/** A form whose fields are the page's URL. A choice from a list or a calendar applies at once, and typing applies on Enter. */
export function QueryForm({ values, keeps, children, ...props }: QueryFormProps): ReactNode {
  const router = useRouter();
  const path = usePathname();
  const form = useRef<HTMLFormElement>(null);
  const [pending, startTransition] = useTransition();
  const shown = JSON.stringify(values);

  // Back, Forward and links change the URL under the form. Setting values, unlike remounting, keeps the focus.
  useEffect(() => {
    const wanted: QueryFormProps["values"] = JSON.parse(shown);
    for (const field of form.current?.querySelectorAll<HTMLInputElement | HTMLSelectElement>("input, select") ?? []) {
      const value = wanted[field.name] ?? "";
      if (field.value !== value) field.value = value;
    }
  }, [shown]);

  function apply(fields: HTMLFormElement, changed = ""): void {
    const kept = [...new URLSearchParams(location.search)].filter(([name]) => keeps?.[changed]?.includes(name));
    const next = withQuery(path, givenValues([...new FormData(fields), ...kept]));
    startTransition(() => router.push(next, { scroll: false }));
  }

  return (
    <form
      ref={form}
      aria-busy={pending}
      onChange={(event) => isChosen(event.target) && apply(event.currentTarget, event.target.name)}
      onSubmit={(event) => {
        event.preventDefault();
        apply(event.currentTarget);
      }}
      {...props}
    >
      {children}
      {pending && <LoadingBar />}
    </form>
  );
}
