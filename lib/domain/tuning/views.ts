import type { CommandSummary } from "../history/views";
import type { ChangeCounts } from "../review/summary";
import type { Answer } from "./cells";

/** A command behind one of the backtest's counts. */
export interface Match {
  key: string;
  /** Null for a command of a labelled set, which has no page. */
  commandId: string | null;
  text: string;
  detail: string | null;
  score: number;
  answer: Answer | null;
}

export interface MatchPage {
  matches: Match[];
  /** Where the next page starts. */
  next: string | null;
}

export interface SpotCheck extends CommandSummary {
  at: Date;
  counts: ChangeCounts;
  /** The first few paths that it changed. */
  changes: { kind: string; path: string }[];
  label: Labelling["label"];
}

export interface Labelling {
  /** What stands now: the latest word of a person, or else the approver's. Null for a hold that nobody decided. */
  standing: Answer | null;
  awaitsCheck: boolean;
  label: { answer: Answer; note: string | null; authorName: string } | null;
}
