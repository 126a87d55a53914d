const SENTENCE_END = /(?<=[.!?])\s+|(?<=[。！？])|\n(?![ \t]*(?:[-*•]|\d+[.)])[ \t])\s*/;
const MAX_SENTENCES = 200;

/** A task's sentences. A list belongs to the sentence that introduces it, and a block of code to none. */
export function sentencesOf(task: string): string[] {
  return task
    .replace(/```[\s\S]*?(?:```|$)/g, "\n")
    .split(SENTENCE_END)
    .map((sentence) => sentence.trim())
    .filter(Boolean)
    .slice(-MAX_SENTENCES);
}
