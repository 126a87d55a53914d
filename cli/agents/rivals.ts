import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { listOf, textOf } from "./agent";
import { argumentsOf, type Launch, processFacts } from "./launch";
import { type SettingsFile, valueAt } from "./settings-files";
import { Refusal } from "./tools/action";

// Each hook gets the original command, and only one rewrite counts. If that is not Caper's, the command runs unseen.

/** Another hook for the same tool. */
export interface Rival {
  name: string;
  path: string;
  /** What the user must do, unless Caper can outlast it. */
  remedy?: string;
}

interface ListedHook extends Rival {
  type: string;
  isCapers: boolean;
}

const CAPERS = /(^|[\s/'"])caper['"]? (hook|run|wait|cancel|show|jobs|log)\b/;
/** The agent starts all hooks of a call together, but not at the same instant. */
const START_GRACE_MS = 100;
const START_SPREAD_TICKS = 100;
/** For the agent to take in the answer of the hook that ended last. */
const SETTLE_MS = 25;
const POLL_MS = 10;
export const MAX_RIVAL_WAIT_MS = 8000;

export function matchesTool(matcher: unknown, tool: string): boolean {
  try {
    return (
      !matcher ||
      matcher === "*" ||
      String(matcher)
        .split(/\s*[|,]\s*/)
        .includes(tool) ||
      new RegExp(String(matcher)).test(tool)
    );
  } catch {
    return true;
  }
}

function listedHooks(files: SettingsFile[], events: string[], tools: string[]): ListedHook[] {
  return files.flatMap(({ path, settings }) =>
    events
      .flatMap((event) => listOf(valueAt(settings, "hooks", event)))
      .filter((group) => tools.some((tool) => matchesTool(valueAt(group, "matcher"), tool)))
      .flatMap((group) => listOf(valueAt(group, "hooks") ?? group))
      .flatMap((hook) => {
        const [type = "command", name, ...commands] = ["type", "name", "command", "bash", "url"].map((key) =>
          textOf(valueAt(hook, key)),
        );
        const command = commands.find(Boolean) ?? type;
        const canRewrite = type !== "prompt" && type !== "agent" && valueAt(hook, "async") !== true;
        return canRewrite ? [{ name: name ?? command, path, type, isCapers: CAPERS.test(command) }] : [];
      }),
  );
}

export function otherHooks(files: SettingsFile[], events: string[], tools: string[]): ListedHook[] {
  return listedHooks(files, events, tools).filter(({ isCapers }) => !isCapers);
}

/** Where the last hook to finish wins. Caper can wait for those that are processes. */
export function finishingRivals(files: SettingsFile[], tools: string[]): Rival[] {
  const remedy = "Remove it, narrow its matcher, or mark it `async`.";
  return otherHooks(files, ["PreToolUse"], tools).map((hook) =>
    hook.type === "command" && process.platform === "linux" ? hook : { ...hook, remedy },
  );
}

/** Where the last hook that is listed wins. */
export function laterRivals(files: SettingsFile[], events: string[], tools: string[]): Rival[] {
  const hooks = listedHooks(files, events, tools);
  const ours = hooks.findLastIndex(({ isCapers }) => isCapers);
  const remedy =
    "Run `caper install` in that file's scope, so that Caper's hook is listed after it, or remove or disable the other.";
  return ours < 0 ? [] : hooks.slice(ours + 1).map((hook) => ({ ...hook, remedy }));
}

export function describeRival({ name, path, remedy }: Rival): string {
  const hook = `The hook ${JSON.stringify(name)} in ${path}`;
  return remedy
    ? `${hook} could replace Caper's, and commands would run unseen, so they are refused. ${remedy}`
    : `${hook} also sees commands. Caper's hook waits for it and answers last, so its rewrites have no effect.`;
}

function hasRunningSibling({ pid, hookStarted = 0 }: Launch): boolean {
  return readdirSync("/proc").some((name) => {
    const facts = /^\d+$/.test(name) ? processFacts(Number(name)) : undefined;
    const isSibling = facts !== undefined && facts.parent === pid && facts.started >= hookStarted - START_SPREAD_TICKS;
    return isSibling && !CAPERS.test(argumentsOf(Number(name)).join(" "));
  });
}

/** Returns once Caper's answer will be the one that counts, and refuses where it cannot be. */
export async function outlast(rivals: Rival[], launch: Launch): Promise<void> {
  const [first] = rivals;
  if (!first) return;
  const unbeatable = rivals.find(({ remedy }) => remedy);
  if (unbeatable) throw new Refusal(`${describeRival(unbeatable)} Tell the user.`);
  const deadline = Date.now() + MAX_RIVAL_WAIT_MS;
  await sleep(START_GRACE_MS);
  while (launch.pid === undefined || hasRunningSibling(launch)) {
    if (launch.pid === undefined || Date.now() > deadline) {
      throw new Refusal(
        `Another hook, such as ${JSON.stringify(first.name)} in ${first.path}, has not finished and could replace Caper's. Try again, or tell the user.`,
      );
    }
    await sleep(POLL_MS);
  }
  await sleep(SETTLE_MS);
}
