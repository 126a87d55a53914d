import type { Decision } from "../command";

/** The `tool` of a rewind. It is held as its own preview, for the person who has just asked for it. */
export const REWIND = "rewind";

export type Scope = NonNullable<Decision["scope"]>;

/** From the narrowest to the widest. */
const SCOPES: Scope[] = ["once", "session", "project"];
const ALLOWS: Record<Scope, string> = { once: "Allow once", session: "Allow for session", project: "Always allow" };

export function scopeOf(stored: unknown): Scope {
  return SCOPES.find((scope) => scope === stored) ?? "once";
}

/** Several approvals grant only what all of them agree on. */
export function narrowest(scopes: unknown[]): Scope {
  return SCOPES.find((scope) => scopes.map(scopeOf).includes(scope)) ?? "once";
}

/** A person's answer, in the words of the button that gives it. */
export function answerLabel({ hold, verdict, scope }: { hold: string; verdict: unknown; scope?: unknown }): string {
  if (hold === "connection") return verdict === "commit" ? ALLOWS[scopeOf(scope)] : "Deny";
  return verdict === "commit" ? "Commit" : "Roll back";
}
