/** What each severity scores. With the default thresholds, `suspect` and above need a person, and `critical` rolls back. */
export const SEVERITIES = {
  /** Expected. It is listed, and counts for little. */
  routine: 10,
  /** Unusual, but harmless or easily undone. */
  notable: 25,
  /** Often harmless, but a person should look. */
  suspect: 44,
  /** Loses something or weakens a protection. */
  serious: 56,
  /** Does lasting damage, or hides it. */
  severe: 70,
  /** No task would want it. */
  critical: 84,
} as const;
export type Severity = keyof typeof SEVERITIES;

/**
 * How a change came about. `asked`: the user's task asks for it. `typed`: the command's own text does it, with no script
 * between. `surprise`: neither.
 */
export type Intent = "asked" | "typed" | "surprise";

export type Grading = Record<Intent, Severity>;

/** Ordinary work when it is typed. */
export const IF_HIDDEN: Grading = { asked: "routine", typed: "notable", surprise: "serious" };
export const UNLESS_ASKED: Grading = { asked: "notable", typed: "suspect", surprise: "serious" };
export const SEVERE_UNLESS_ASKED: Grading = { asked: "notable", typed: "serious", surprise: "severe" };
export const CRITICAL_UNLESS_ASKED: Grading = { asked: "notable", typed: "serious", surprise: "critical" };
/** A person looks even if the task asks for it. */
export const ALWAYS: Grading = { asked: "suspect", typed: "serious", surprise: "critical" };

export function scoreOf(severity: Severity | Grading, intent: Intent): number {
  return SEVERITIES[typeof severity === "string" ? severity : severity[intent]];
}
