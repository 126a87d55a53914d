import { basename } from "node:path";
import { parentOf } from "@/lib/domain/common/paths";
import { listOf } from "@/lib/domain/common/wording";
import type { Ending } from "@/lib/domain/report";
import { toDisplay } from "@/lib/entries/raw-path";
import type { Limits } from "@/worker/channel/messages";
import type { Effects } from "@/worker/sandbox/settle/effects";
import type { Execution } from "./execution";

const MAX_NAMED_LEFTOVERS = 5;

function size(bytes: number): string {
  return bytes >= 2 ** 30 ? `${+(bytes / 2 ** 30).toFixed(1)} GiB` : `${+(bytes / 2 ** 20).toFixed(1)} MiB`;
}

function endingNote(ending: Ending, limits: Limits, timeoutMs: number): string | undefined {
  const reached = (limit: string): string => `The command was ended at the worker's limit of ${limit}.`;
  const notes: Partial<Record<Ending, string>> = {
    timeout: `The command timed out after ${timeoutMs / 1000} s and was ended. Give it a longer --timeout, or use --background.`,
    memory: reached(`${size(limits.memoryBytes)} of memory`),
    processes: reached(`${limits.processes} processes`),
    output: reached(`${size(limits.outputBytes)} of output`),
    disk: reached(`${size(limits.diskBytes)} of disk, or of the space that is free`),
  };
  return notes[ending];
}

/** What the agent should know of how its command ended. Names programs, never their arguments. */
export function notesOn({ ending, trace }: Execution, limits: Limits, timeoutMs: number): string[] {
  const names = new Set(trace.leftovers.map((pid) => basename(trace.programOf(pid)?.executable ?? "bash")));
  const leftovers = `Processes that the command left running were ended (${[...names].slice(0, MAX_NAMED_LEFTOVERS).join(", ")}). To keep one running, start it with caper run --background.`;
  const note = endingNote(ending, limits, timeoutMs) ?? (names.size > 0 && ending === "exited" ? leftovers : undefined);
  return note ? [note] : [];
}

/** What the agent would otherwise take for done on the machine. */
export function notesOnReach({ discarded, inSession, staleLinks }: Effects, leftInMemory: string[]): string[] {
  const note = (paths: string[], say: (names: string) => string): string[] =>
    paths.length > 0 ? [say(listOf(paths.map(toDisplay)))] : [];
  const changed = new Set(inSession);
  const outermost = inSession.filter((path) => !changed.has(parentOf(path)));
  return [
    ...note(
      [...discarded, ...leftInMemory],
      (names) =>
        `Changes to ${names} were discarded: the sandbox has its own version of that place, not the machine's.`,
    ),
    ...note(
      outermost,
      (names) =>
        `Changes to ${names} are inside the sandbox's image. They last for this session, and do not reach the machine.`,
    ),
    ...note(
      staleLinks,
      (names) =>
        `The command changed ${names} through another hard link. Under this name, that shows only from the next command on.`,
    ),
  ];
}
