import { readData } from "@/lib/domain/history/audit-kinds";
import { STATES } from "@/lib/domain/states";
import type { Step } from "./stored-commands";
import { COVERED_COLUMNS, COVERED_PARTS, markOf, outputHash } from "./written";

const NO_OUTPUT = outputHash(new Uint8Array(), new Uint8Array());

/** What the chain says of one value of a command, and in which row. */
export interface Claim {
  mark: unknown;
  seq: number;
}

export interface Replay {
  /** False for a command from before audit rows marked what they wrote. Only what its rows spell out is claimed. */
  isCovered: boolean;
  claims: Map<string, Claim>;
}

/** The values that a row gives in full, under the names that `records.ts` gives the stored ones. */
function spelledOut({ kind, at }: Step, data: Record<string, unknown>, isCovered: boolean): object {
  const { reportHash, score, verdict } = data;
  switch (kind) {
    case "command.submitted": {
      const unwritten = isCovered && { ...COVERED_COLUMNS, ...COVERED_PARTS, scoredAt: null };
      return { ...unwritten, createdAt: at, sessionId: data.sessionId, workerId: data.workerId };
    }
    case "network.held":
      return isCovered ? { report: reportHash, output: NO_OUTPUT } : {};
    case "command.reported": {
      const commandStart = isCovered ? undefined : data.command;
      return { commandStart, workspace: data.workspace, reportHash, report: reportHash, output: data.outputHash };
    }
    case "command.verdict": {
      const { policyVersion, observeOnly, rules } = data;
      return { score, verdict, scoredAt: at, scoring: [score, verdict, policyVersion, observeOnly, rules] };
    }
    case "command.decision":
      return { humanVerdict: data.to ? verdict : undefined };
    case "command.commit_postponed":
      return { humanVerdict: null };
    default:
      return {};
  }
}

/** Follows a command's audit rows, oldest first, to what its stored values must be now. */
export function replay(events: Step[]): Replay {
  const claims = new Map<string, Claim>();
  let isCovered = false;
  for (const event of events) {
    const [data, seq] = [readData(event.data), event.seq];
    if (event.kind === "command.submitted") isCovered = "wrote" in data;
    const values = { ...spelledOut(event, data, isCovered), state: STATES.find((state) => state === data.to) };
    for (const [name, value] of Object.entries(values)) {
      if (value !== undefined) claims.set(name, { mark: markOf(value), seq });
    }
    for (const [name, mark] of Object.entries(Object(data.wrote))) claims.set(name, { mark, seq });
  }
  return { isCovered, claims };
}
