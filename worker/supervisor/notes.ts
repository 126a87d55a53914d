import { basename } from "node:path";
import type { Ending } from "@/lib/domain/report";
import type { Execution } from "./execution";
import type { Limits } from "./protocol";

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
