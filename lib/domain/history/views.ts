import type { State } from "../states";
import type { Verdict } from "../verdict";

export interface EventView {
  seq: number;
  at: Date;
  kind: string;
  actorName: string;
  reason: string | null;
  data: Record<string, unknown>;
  hash: string;
}

export interface CommandSummary {
  id: string;
  /** Its start, if it is long. */
  text: string;
  /** The agent's own tool that it is a call of. Null for a shell command. */
  tool: string | null;
  task: string | null;
  state: State;
  score: number | null;
  verdict: Verdict | null;
  reason: string | null;
  workspace: string;
  sessionId: string;
  agentName: string;
  policyVersion: number | null;
  observeOnly: boolean;
}

export interface EntryView extends EventView {
  command: CommandSummary | null;
  /** As it is today. It tells apart people who had one name. */
  actorEmail: string | null;
  /** What is stored of its command otherwise than the chain says. */
  altered: string[];
}

export interface Choice {
  value: string;
  label: string;
}

export interface FilterChoices {
  people: Choice[];
  agents: Choice[];
  workspaces: Choice[];
  rules: Choice[];
}

/** How the stream to a log system is doing. */
export type StreamStatus =
  | { state: "off" }
  | { state: "misconfigured"; error: string }
  | {
      state: "on";
      origin: string;
      sentSeq: number;
      sentAt: Date | null;
      waiting: number;
      /** Why the last try failed. */
      error: string | null;
      /** How many rows the log system took and then dropped, and the last such batch. */
      rejected: number;
      rejection: string | null;
    };
