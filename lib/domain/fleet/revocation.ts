import { counted, listOf } from "../common/wording";

/** What depends on one token. */
export interface Stakes {
  machines: string[];
  held: number;
  /** Their other open commands. */
  open: number;
  isEnrolment: boolean;
}

/** What a revocation costs, for whoever is about to make it. */
export function describeStakes({ machines, held, open, isEnrolment }: Stakes): string {
  const counts = [held > 0 && counted(held, "held command"), open > 0 && counted(open, "unfinished command")];
  const ending = listOf(counts.filter((count) => count !== false));
  return [
    `It stops the ${machines.length === 1 ? "worker" : "workers"} on ${listOf(machines)}.`,
    ending && `It ends ${ending}, whose changes are discarded.`,
    isEnrolment
      ? "Their commits can no longer be undone."
      : "Commits there cannot be undone until the worker starts again with another token of the same owner.",
    "Replacing the token loses none of this.",
  ]
    .filter(Boolean)
    .join(" ");
}
