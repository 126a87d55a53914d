import { structuredPatch } from "diff";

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
}
