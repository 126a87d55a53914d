import clsx from "clsx";
import type { ReactNode } from "react";
import type { ChangeCounts } from "@/lib/domain/review/summary";
import { formatCount } from "./format";

const PARTS = [
  { name: "created", sign: "+", colour: "text-ok" },
  { name: "changed", sign: "±", colour: "text-warn" },
  { name: "deleted", sign: "−", colour: "text-danger" },
] as const;

/** `+3 created ±1 changed −0 deleted`. `terse` leaves out the words and the zeros. */
export function ChangeTally({ counts, terse }: { counts: ChangeCounts; terse?: boolean }): ReactNode {
  return PARTS.filter(({ name }) => !terse || counts[name] > 0).map(({ name, sign, colour }) => (
    <span key={name} className={clsx("relative whitespace-nowrap", counts[name] === 0 && "text-muted")}>
      <span className={clsx("font-mono", counts[name] > 0 && `font-medium ${colour}`)}>
        {counts[name] > 0 && sign}
        {formatCount(counts[name])}
      </span>{" "}
      <span className={terse ? "sr-only" : undefined}>{name}</span>
    </span>
  ));
}
