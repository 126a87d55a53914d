import { structuredPatch } from "diff";
import { holdsSecret, isSecretFile } from "@/lib/domain/secrets/secret-files";
import type { Draft, ReportContext } from "./draft";
import { textsOf } from "./inspect";
import type { KnownSecrets } from "./secrets/known-secrets";

const MAX_FILE_BYTES = 1024 * 1024;
const MAX_GENERATED_BYTES = 16 * 1024;
const MAX_DIFF_BYTES = 128 * 1024;
const TOTAL_DIFF_BYTES = 2 * 1024 * 1024;
const DIFF_TIMEOUT_MS = 200;
const TOTAL_TIME_MS = 1500;

function unifiedDiff(before: string, after: string): Pick<Draft, "diff" | "linesAdded" | "linesRemoved"> | undefined {
  const patch = structuredPatch("", "", before, after, undefined, undefined, { context: 3, timeout: DIFF_TIMEOUT_MS });
  if (!patch) return undefined;
  const lines = patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldLines === 0 ? oldStart - 1 : oldStart},${oldLines} +${newLines === 0 ? newStart - 1 : newStart},${newLines} @@`,
    ...lines,
  ]);
  return {
    diff: lines.length > 0 ? `${lines.join("\n")}\n` : undefined,
    linesAdded: lines.filter((line) => line.startsWith("+")).length,
    linesRemoved: lines.filter((line) => line.startsWith("-")).length,
  };
}

/** Which settings of a secret file changed, without their values. */
function settingChanges([before, after]: [string, string]): string[] {
  const settings = (text: string): Map<string, string> =>
    new Map(
      [...text.matchAll(/^(?:export )?([A-Za-z_][\w.-]{0,40}) ?[=:] ?([^=\s].*)$/gm)].map(
        ([, name = "", value = ""]) => [name, value],
      ),
    );
  const [was, now] = [settings(before), settings(after)];
  return [...new Set([...was.keys(), ...now.keys()])]
    .filter((name) => was.get(name) !== now.get(name))
    .slice(0, 50)
    .map((name) => `${name} ${was.has(name) ? (now.has(name) ? "changed" : "removed") : "added"}`);
}

function addDiff(draft: Draft, secrets: KnownSecrets): void {
  const size = Math.max(draft.before?.size ?? 0, draft.after?.size ?? 0);
  if (size > (draft.generated ? MAX_GENERATED_BYTES : MAX_FILE_BYTES)) {
    draft.diffOmitted = draft.generated ? "generated" : "too_large";
    return;
  }
  const texts = textsOf(draft, MAX_FILE_BYTES);
  if (!texts) draft.diffOmitted = "binary";
  else if (
    [draft.path, draft.from ?? ""].some(
      (path) => isSecretFile(path) && (!path.endsWith("rc") || texts.some((text) => holdsSecret(path, text))),
    )
  ) {
    Object.assign(draft, { diffOmitted: "secret", details: settingChanges(texts) });
  } else {
    // Whole files are masked, since a hunk may show the middle of a key without the header that marks it.
    const patch = unifiedDiff(secrets.mask(texts[0]), secrets.mask(texts[1]));
    if (!patch || (patch.diff?.length ?? 0) > MAX_DIFF_BYTES)
      Object.assign(draft, patch, { diff: undefined, diffOmitted: "too_large" });
    else Object.assign(draft, patch, patch.diff === undefined && texts[0] !== texts[1] && { diffOmitted: "secret" });
  }
}

/** Gives diffs in the order of `drafts`, until the report's budget is spent. */
export function addDiffs(drafts: Draft[], secrets: KnownSecrets, { budget }: ReportContext): void {
  const deadline = performance.now() + TOTAL_TIME_MS;
  let left = TOTAL_DIFF_BYTES;
  for (const draft of drafts) {
    if (draft.sameContent || (draft.before?.type !== "file" && draft.after?.type !== "file")) continue;
    if (left > 0 && performance.now() < deadline) addDiff(draft, secrets);
    else {
      draft.diffOmitted = "budget";
      budget.cut("The diffs of the least risky files were left out.");
    }
    left -= draft.diff?.length ?? 0;
  }
}
