"use client";

import { Check, Copy } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "./button";

/** A value to take elsewhere, such as a token, a link or a shell line. */
export function CopyField({ label, value }: { label: string; value: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  // The clipboard exists only on HTTPS and loopback. Elsewhere, one click selects the whole value.
  const copy = (): Promise<void> => navigator.clipboard?.writeText(value).then(() => setCopied(true));
  return (
    <div className="flex items-start gap-2 rounded-md border bg-subtle py-1 pr-1 pl-3 text-left text-ink">
      <output aria-label={label} className="wrap-anywhere min-w-0 flex-1 select-all py-1 font-mono text-xs leading-5">
        {value}
      </output>
      <Button variant="ghost" size="icon" aria-label={copied ? "Copied" : "Copy"} onClick={copy}>
        {copied ? <Check className="text-ok" /> : <Copy />}
      </Button>
    </div>
  );
}
