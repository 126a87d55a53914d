"use client";

import { Download } from "lucide-react";
import type { MouseEvent, ReactNode } from "react";
import { buttonClass } from "@/components/ui/button";
import { givenValues, withQuery } from "@/lib/domain/common/query";
import { FILTER_FORM } from "./audit-filters";

const ROUTE = "/api/v1/audit/export";

interface ExportLinkProps {
  filter: Record<string, string>;
  format: string;
  children: ReactNode;
}

/** Exports what the filters show, also those that were typed and not yet applied, which it then applies. */
export function ExportLink({ filter, format, children }: ExportLinkProps): ReactNode {
  const href = withQuery(ROUTE, { ...filter, format });

  function followFilters(event: MouseEvent<HTMLAnchorElement>): void {
    const form = document.forms.namedItem(FILTER_FORM);
    if (!form) return;
    if (!form.reportValidity()) {
      event.preventDefault();
      return;
    }
    event.currentTarget.href = withQuery(ROUTE, { ...givenValues(new FormData(form)), format });
    const sorted = (values: object): string => JSON.stringify(Object.entries(values).sort());
    if (sorted(givenValues(new FormData(form))) !== sorted(filter)) form.requestSubmit();
  }

  return (
    <a download href={href} onClick={followFilters} className={buttonClass({ size: "sm" })}>
      <Download />
      {children}
    </a>
  );
}
