import type { Tool } from "@/lib/domain/report";
import type { Gate } from "@/worker/sandbox/gate/sandbox-gate";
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
  openGate(): Promise<Gate>;
}

/** How the supervisor itself carries out an action that is no shell command, so that it gets a layer and a report like one. */
export interface Performance {
  tool: Tool;
  /** Returns what to tell the caller. */
  act?(): Promise<string[] | undefined>;
  /** Throws if the effects are not the ones that were meant. Returns the paths that someone else has changed. */
  check?(effects: Effects): string[];
  handover?: Handover;
}
