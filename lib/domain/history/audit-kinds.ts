export const CATEGORIES = {
  command: "Commands",
  decision: "People's decisions",
  network: "Network decisions",
  undo: "Undos",
  policy: "Policy and retention",
  sign_in: "Sign-ins",
  team: "People and roles",
  token: "Tokens",
  worker: "Workers and coverage",
  other: "Other",
} as const;
export type Category = keyof typeof CATEGORIES;

/** The first match counts. Null is a step in a command's life, which is listed under the command. */
const CATEGORY_OF: [RegExp, Category | null][] = [
  [/^command\.submitted$/, "command"],
  [/^command\.(decision|first_approval|expired|cancelled|stop_requested)$|^label\./, "decision"],
  [/^command\.undo/, "undo"],
  [/^command\./, null],
  [/^network\./, "network"],
  [/^(policy|retention)\./, "policy"],
  [/^user\.(sign|link_|provider_)/, "sign_in"],
  [/^(user|invitation)\./, "team"],
  [/^token\./, "token"],
  [/^worker\./, "worker"],
];

export function categoryOf(kind: string): Category | null {
  const match = CATEGORY_OF.find(([pattern]) => pattern.test(kind));
  return match ? match[1] : "other";
}

/** An audit row's data. A row that was tampered with may hold anything, and must still be shown. */
export function readData(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text));
  } catch {
    return { unreadable: text };
  }
}
