import { structuredPatch } from "diff";
import { isLockfile } from "@/lib/domain/files/path-kinds";
import { holdsSecret, isSecretFile } from "@/lib/domain/secrets/secret-files";
import type { Change, Facts, ReportContext } from "./change";
import { readWhole } from "./content";
import { isSkimmed, textsOf } from "./inspect";
import type { KnownSecrets } from "./secrets/known-secrets";

const MAX_FILE_BYTES = 1024 * 1024;
const MAX_GENERATED_BYTES = 16 * 1024;
const MAX_DIFF_BYTES = 128 * 1024;
const TOTAL_DIFF_BYTES = 2 * 1024 * 1024;
const DIFF_TIMEOUT_MS = 200;
const TOTAL_TIME_MS = 1500;

function unifiedDiff(before: string, after: string): Facts | undefined {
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

function diffOf(change: Change, secrets: KnownSecrets): Facts {
  const size = Math.max(change.before?.size ?? 0, change.after?.size ?? 0);
  const isTools =
    isSkimmed(change) || (change.mark !== undefined && change.git !== "tracked") || isLockfile(change.short);
  if (size > (isTools ? MAX_GENERATED_BYTES : MAX_FILE_BYTES))
    return { diffOmitted: isTools ? "generated" : "too_large" };
  const texts = textsOf(change, MAX_FILE_BYTES);
  if (!texts) return { diffOmitted: "binary" };
  const isSecret = [change.path, change.from ?? ""].some(
    (path) => isSecretFile(path) && (!path.endsWith("rc") || texts.some((text) => holdsSecret(path, text))),
  );
  if (isSecret) return { diffOmitted: "secret", details: settingChanges(texts) };
  // Whole files are masked, since a hunk may show the middle of a key without the header that marks it.
  const patch = unifiedDiff(secrets.mask(texts[0]), secrets.mask(texts[1]));
  if (!patch || (patch.diff?.length ?? 0) > MAX_DIFF_BYTES)
    return { ...patch, diff: undefined, diffOmitted: "too_large" };
  const hasNul = readWhole(change.after, MAX_FILE_BYTES)?.includes(0);
  return {
    ...patch,
    ...(patch.diff === undefined && texts[0] !== texts[1] && { diffOmitted: "secret" }),
    ...(hasNul && { details: [...(change.details ?? []), "holds NUL bytes, which the diff leaves out"] }),
  };
}

/** Gives diffs in the order of `changes`, until the report's budget is spent. */
export function withDiffs(changes: Change[], secrets: KnownSecrets, { budget }: ReportContext): Change[] {
  const deadline = performance.now() + TOTAL_TIME_MS;
  let left = TOTAL_DIFF_BYTES;
  return changes.map((change) => {
    if (change.sameContent || (change.before?.type !== "file" && change.after?.type !== "file")) return change;
    if (left <= 0 || performance.now() >= deadline) {
      budget.cut("The diffs of the least risky files were left out.");
      return { ...change, diffOmitted: "budget" };
    }
    const facts = diffOf(change, secrets);
    left -= facts.diff?.length ?? 0;
    return { ...change, ...facts };
  });
}
