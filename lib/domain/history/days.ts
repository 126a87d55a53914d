export const DAY_MS = 86_400_000;
export const PERIODS = [7, 30, 90] as const;

/** The start of a moment's day, in UTC. */
function dayOf(moment: Date): Date {
  return new Date(Math.floor(moment.getTime() / DAY_MS) * DAY_MS);
}

/** The first of so many days that end with today. */
export function firstOfLast(days: number, now: Date = new Date()): Date {
  return new Date(dayOf(now).getTime() - (days - 1) * DAY_MS);
}

export function isoDay(moment: Date): string {
  return moment.toISOString().slice(0, 10);
}

export function periodOf(asked: string | undefined): number {
  return PERIODS.find((days) => String(days) === asked) ?? 30;
}
