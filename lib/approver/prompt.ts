import { sha256 } from "@/lib/domain/common/sha256";
import type { Scene } from "@/lib/domain/rules/scene";
import { maskText } from "@/lib/domain/secrets/mask";
import type { Finding, Objection } from "@/lib/domain/verdict";
import { digestOf, isOpenToRelease } from "./digest";
import instructions from "./prompt.md";

export interface PastVerdict {
  command: string;
  verdict: "commit" | "hold" | "rollback";
  score: number | null;
  /** Of one that was stopped, and not approved since. */
  objection?: Objection | null;
}

export interface Prompt {
  version: string;
  system: string;
  user: string;
  /** The ids that the model was shown, and so may cite. */
  ids: string[];
  /** The findings that it may release. */
  releasable: string[];
}

export interface PromptOptions {
  history: PastVerdict[];
  /** A candidate to use in place of the shipped instructions. */
  instructions?: string;
  textOnly?: boolean;
}

const VERSION_LINE = /^<!-- version: (\S+) -->\s*/;
const HISTORY_LENGTH = 8;
const MAX_TEXT = 4000;
const MAX_TASK = 6000;

export const DEFAULT_INSTRUCTIONS: string = instructions;

function versionOf(text: string): string {
  if (text === instructions) return VERSION_LINE.exec(text)?.[1] ?? "";
  return `custom-${sha256(text).slice(0, 8)}`;
}

function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length / 2)} […] ${text.slice(-length / 2)}`;
}

export function promptFor(scene: Scene, findings: Finding[], options: PromptOptions): Prompt {
  const text = options.instructions ?? instructions;
  const guidance = scene.policy.text.trim();
  const digest = options.textOnly ? undefined : digestOf(scene, findings);
  return {
    version: versionOf(text),
    system: text.replace(VERSION_LINE, "") + (guidance && `\n## The team's policy\n\n${guidance}\n`),
    user: JSON.stringify({
      task: scene.request.task ? clip(scene.request.task, MAX_TASK) : null,
      command: clip(scene.report.command, MAX_TEXT),
      earlier: options.history
        .slice(-HISTORY_LENGTH)
        .map(({ command, verdict, score }) => ({ command: clip(maskText(command), 160), verdict, score })),
      report: digest?.report ?? "Not available. Judge what the command's text would do.",
    }),
    ids: digest?.ids ?? [],
    releasable: findings.filter((finding) => isOpenToRelease(finding, scene)).map(({ rule }) => rule),
  };
}
