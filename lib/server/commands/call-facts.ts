import type { CommandObject } from "@/lib/domain/command";
import type { CommandRecord } from "./record";

type Call = Pick<CommandRecord, "tool" | "cleared" | "state" | "callHash" | "humanVerdict">;

function adviceOn({ cleared, state, callHash, humanVerdict }: Call): string[] {
  if (state !== "committed" || cleared) return [];
  if (callHash !== null) return ["The call is approved, and has not been made. Make exactly the same call again."];
  return humanVerdict === "commit" ? ["Caper has made this change to the files. Do not make it again."] : [];
}

/** What the command object says of a tool's call. */
export function factsOfCall(call: Call): Pick<CommandObject, "tool" | "cleared" | "notes"> {
  const { tool, cleared, state } = call;
  if (tool === null) return { notes: [] };
  return { tool, cleared: cleared && (state === "committing" || state === "committed"), notes: adviceOn(call) };
}
