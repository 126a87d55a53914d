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
