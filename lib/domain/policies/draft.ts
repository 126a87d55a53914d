import { structuredPatch } from "diff";
import type { Verdict } from "../verdict";

export interface DiffLine {
  position: number;
  /** `gap` stands for unchanged lines that are left out. */
  kind: "added" | "removed" | "same" | "gap";
  text: string;
}

export function diffLines(before: string, after: string): DiffLine[] {
  const { hunks } = structuredPatch("", "", before, after, "", "", { context: 3 });
  return hunks
    .flatMap(({ lines }, index) => (index === 0 ? lines : ["@", ...lines]))
    .filter((line) => !line.startsWith("\\"))
    .map((line, position) => ({
      position,
      kind: line[0] === "+" ? "added" : line[0] === "-" ? "removed" : line[0] === "@" ? "gap" : "same",
      text: line.slice(1),
    }));
}

/** A change to a policy, before it is saved. */
export interface PolicyDraft {
  yaml: string;
  /** Of the settings, leaving comments and layout aside. */
  diff: DiffLine[];
  warnings: string[];
}

export interface Judged {
  verdict: Verdict;
  /** Observe-only mode would commit it all the same. */
  isObserved: boolean;
  score: number;
  reason: string;
}

/** How a draft would have judged stored commands, beside the policy in force. */
export interface DraftComparison {
  checked: number;
  /** Older commands were left unchecked. */
  isCut: boolean;
  differing: number;
  /** The newest of those that differ. */
  listed: { id: string; text: string; now: Judged; draft: Judged }[];
  /** Changes whose effect a stored report cannot show. */
  unchecked: { network: boolean; text: boolean };
}
