import type { Tool } from "@/lib/domain/report";
import type { Gate } from "@/worker/sandbox/gate/sandbox-gate";
import type { Observation } from "@/worker/sandbox/report/observation";
import type { JoinedLinks } from "@/worker/sandbox/run/joined-links";
import type { Sandbox } from "@/worker/sandbox/sandbox";
import type { Effects } from "@/worker/sandbox/settle/effects";
import type { Handover } from "@/worker/sandbox/settle/staged";
import type { Cell } from "@/worker/sandbox/view/cells";

/** Where one action takes place. */
export interface Stage {
  sandbox: Sandbox;
  cell: Cell;
  links: JoinedLinks;
  /** The action's own folder. */
  folder: string;
}

/** How an action that is no shell command is carried out in a cell, so that it gets a layer and a report like one. */
export interface Performance {
  tool: Tool;
  /** For bash, with its standard input. */
  script?: string;
  input?: Buffer;
  /** Before the script. Returns what to tell the caller. */
  prepare?(): Promise<string[]>;
  /** After the script. */
  conclude?(gate: Gate): Promise<void>;
  /** Throws if the effects are not the ones that were meant. Returns the paths that someone else has changed. */
  check?(effects: Effects): string[];
  handover?: Handover;
}

/** The script's processes only stand in for the tool, so the report does not name them. */
export function asToolsOwn(observation: Observation, tool: Tool): Observation {
  return {
    ...observation,
    tool,
    processes: [],
    changes: observation.changes.map((change) => ({ ...change, process: undefined })),
    opened: new Map([...observation.opened.keys()].map((path) => [path, undefined])),
  };
}
