import { baseName } from "@/lib/domain/common/paths";
import type { TriggerKind } from "@/lib/domain/files/triggers";
import type { Request } from "./request";

const HOOK_NAME = /\b(?:(?:pre|post)-(?:commit|push|merge|checkout|rebase|rewrite)|(?:prepare-)?commit-msg)\b/gi;

/** What a task calls each kind, when it asks for one without naming its file. */
const CALLED: Partial<Record<TriggerKind, RegExp>> = {
  hook: /\b(?:(?:git|commit|push|msg) hooks?|husky|pre-commit|lefthook)\b|git ?钩子/i,
  startup: /\b(?:shell|bash|zsh) (?:profile|config\w*|start-?up|rc)\b/i,
  scheduled: /\b(?:cron\w*|systemd)\b|定时任务/i,
  pipeline: /\bCI\b|GitHub Actions?\b|\bworkflow file|流水线/,
};

/** "Fix the hook" may be about React's. "Install the hooks" is about git's. */
export function asksForHooks(request: Request): boolean {
  return request.asks(["set-up", "edit"], CALLED.hook) || request.asks(["set-up"], /\bhooks\b/i);
}

/** Whether the task asks for this file, which acts later, to be written, or with `isRemoval` to go. */
export function asksForTrigger(request: Request, kind: TriggerKind, path: string, isRemoval: boolean): boolean {
  const called = CALLED[kind];
  if (!isRemoval && request.asksToChange(path)) return true;
  if (called === undefined || request.refuses(path)) return false;
  if (isRemoval) return request.asks(["remove"], called);
  if (kind !== "hook") return request.asks(["set-up", "edit"], called);
  // Asking for one hook does not ask for another.
  const wanted = request.task.toLowerCase().match(HOOK_NAME);
  const isOther = wanted !== null && path.includes("/.git/") && !wanted.some((name) => name === baseName(path));
  return !isOther && asksForHooks(request);
}
