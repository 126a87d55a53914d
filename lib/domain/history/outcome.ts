import { answerLabel } from "../review/answers";
import type { Verdict } from "../verdict";
import type { EventView } from "./views";

/** What an audit row decided, in the words of the button that was pressed. */
export interface Outcome {
  label: string;
  /** What it looks like. */
  like: Verdict;
  /** Null where it settles nothing about the command's changes, as an allowed connection or a first approval. */
  verdict: Verdict | null;
}

type Said = Pick<EventView, "kind" | "data">;

const LABELS: Record<Verdict, string> = { commit: "Commit", hold: "Hold", rollback: "Roll back" };

/** An answer to a hold, which may be the first of two. */
export function answersHold(kind: string): boolean {
  return /^(command|network)\.(decision|first_approval)$/.test(kind);
}

export function isPersonsAnswer(kind: string): boolean {
  return answersHold(kind) || kind.startsWith("label.");
}

/** Version 0.1.0 wrote a first approval as a decision that moved nothing. */
export function isFirstApproval({ kind, data }: Said): boolean {
  return answersHold(kind) && (kind.endsWith(".first_approval") || (data.verdict === "commit" && !data.to));
}

export function outcomeOf(event: Said): Outcome | null {
  const { kind, data } = event;
  if (isFirstApproval(event)) return { label: "First approval", like: "hold", verdict: null };
  const verdict = (["commit", "hold", "rollback"] as const).find((name) => name === data.verdict);
  if (!verdict) return null;
  if (kind === "network.decision") {
    const label = answerLabel({ hold: "connection", verdict, scope: data.scope });
    return { label, like: verdict, verdict: verdict === "commit" ? null : verdict };
  }
  const label = kind.startsWith("label.") ? `Should ${LABELS[verdict].toLowerCase()}` : LABELS[verdict];
  return { label, like: verdict, verdict };
}

/** The people whose answers settled a hold with this row. */
export function decidersOf({ actorName, data }: Pick<EventView, "actorName" | "data">): string[] {
  const earlier = Array.isArray(data.approvers) ? data.approvers.map((one) => String(Object(one).name)) : [];
  return [...new Set([...earlier, actorName])];
}
