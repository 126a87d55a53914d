"use client";

import { usePathname, useRouter } from "next/navigation";
import { type ComponentProps, type ReactNode, useEffect, useRef, useTransition } from "react";
import { givenValues, withQuery } from "@/lib/domain/common/query";
import { LoadingBar } from "./pending-mark";

type QueryFormProps = ComponentProps<"form"> & {
  /** What the URL says now, by field. */
  values: Record<string, string | undefined>;
};

/** A form whose fields are the page's URL. A choice from a list applies at once, and typing applies on Enter. */
export function QueryForm({ values, children, ...props }: QueryFormProps): ReactNode {
  const router = useRouter();
  const path = usePathname();
  const form = useRef<HTMLFormElement>(null);
  const [pending, startTransition] = useTransition();
  const shown = JSON.stringify(values);

  // Back, Forward and links change the URL under the form. Setting values, unlike remounting, keeps the focus.
  useEffect(() => {
    const wanted: QueryFormProps["values"] = JSON.parse(shown);
    for (const field of form.current?.querySelectorAll<HTMLInputElement | HTMLSelectElement>("input, select") ?? []) {
      field.value = wanted[field.name] ?? "";
    }
  }, [shown]);

  function apply(fields: HTMLFormElement): void {
    startTransition(() => router.push(withQuery(path, givenValues(new FormData(fields))), { scroll: false }));
  }

  return (
    <form
      ref={form}
      aria-busy={pending}
      onChange={(event) => event.target instanceof HTMLSelectElement && apply(event.currentTarget)}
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
