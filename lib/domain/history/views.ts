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
