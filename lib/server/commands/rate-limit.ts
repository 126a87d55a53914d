import { Problem } from "../problem";
import { settings } from "../settings";
import { singleton } from "../singleton";

const WINDOW_MS = 60_000;

/** A submitter may use this many sessions' worth of each limit, so that new session names are no way around it. */
export const SESSIONS_PER_SUBMITTER = 10;

const current = singleton("rate-limit", () => ({ endsAt: 0, counts: new Map<string, number>() }));

/** Counts a submission in this replica's current minute. One that is refused is not counted. */
export function countSubmission(submitterId: string, session: string | null): void {
  const window = current();
  const now = Date.now();
  if (now >= window.endsAt) Object.assign(window, { endsAt: now + WINDOW_MS, counts: new Map() });
  const { rateLimit } = settings();
  const limits = [
    { scope: "session", key: `${submitterId}/${session ?? ""}`, limit: rateLimit },
    { scope: "token", key: submitterId, limit: rateLimit * SESSIONS_PER_SUBMITTER },
  ];
  const reached = limits.find(({ key, limit }) => (window.counts.get(key) ?? 0) >= limit);
  if (reached) {
    const retryAfterSeconds = Math.ceil((window.endsAt - now) / 1000);
    throw new Problem(
      "rate-limited",
      `This ${reached.scope} has submitted ${reached.limit} commands in a minute, which is its limit. Try again in ${retryAfterSeconds} s.`,
      { retryAfterSeconds },
    );
  }
  for (const { key } of limits) window.counts.set(key, (window.counts.get(key) ?? 0) + 1);
}
