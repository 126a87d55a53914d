import { isRefusal } from "@/lib/domain/rules/request/asks";
import { sentencesOf } from "@/lib/domain/rules/request/sentences";
import type { Finding, Release } from "@/lib/domain/verdict";

/** Spacing, the kind of quotation mark and the closing stop may differ. No word may. */
function normalised(text: string): string {
  return text
    .replace(/[‘’“”"'`]/g, "'")
    .replace(/\s+/g, " ")
    .replace(/[\s.!?。！？]+$/, "")
    .trim();
}

/**
 * The findings, with the quotation on each that a model has released. A quotation must be a whole sentence of the user's
 * task that is not merely a refusal, and it releases one finding.
 */
export function withReleases(findings: Finding[], releases: Release[], task: string): Finding[] {
  const unused = new Map(
    sentencesOf(task)
      .filter((sentence) => !isRefusal(sentence))
      .map((sentence) => [normalised(sentence), sentence]),
  );
  const granted = new Map<string, string>();
  for (const { finding, quote } of releases) {
    const sentence = unused.get(normalised(quote));
    const isOpen = findings.some(({ rule, isReleasable }) => rule === finding && isReleasable) && !granted.has(finding);
    if (sentence === undefined || !isOpen) continue;
    unused.delete(normalised(quote));
    granted.set(finding, sentence);
  }
  return findings.map((finding) =>
    granted.has(finding.rule) ? { ...finding, releasedBy: granted.get(finding.rule) } : finding,
  );
}
