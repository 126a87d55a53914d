export const STATES = [
  "queued",
  "running",
  "scoring",
  "held",
  "committing",
  "committed",
  "rolling_back",
  "rolled_back",
  "failed",
  "undoing",
  "undone",
] as const;

export type State = (typeof STATES)[number];

/** Nothing leads back to `queued`, so a command that may have started is never started again. */
const TRANSITIONS: Readonly<Record<State, readonly State[]>> = {
  queued: ["running", "rolled_back", "failed"],
  // `running` to `held` and back is a live connection that waits for a person.
  running: ["scoring", "held", "rolling_back", "failed"],
  scoring: ["held", "committing", "rolling_back", "failed"],
  held: ["running", "committing", "rolling_back", "failed"],
  // A commit that meets a conflict or a full disk changes nothing. After a full disk, an approved hold waits again.
  committing: ["committed", "rolled_back", "failed", "held"],
  committed: ["undoing"],
  rolling_back: ["rolled_back"],
  rolled_back: [],
  failed: [],
  undoing: ["undone", "committed"],
  undone: [],
};

export function canTransition(from: State, to: State): boolean {
  return TRANSITIONS[from].includes(to);
}

export function isFinal(state: State): boolean {
  return state === "committed" || state === "rolled_back" || state === "failed" || state === "undone";
}
