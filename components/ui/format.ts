import type { Estimate } from "@/lib/domain/tuning/intervals";

const COUNT = new Intl.NumberFormat("en");
const BYTE_UNITS = ["B", "kB", "MB", "GB", "TB"];
const PERCENT = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });
const AMOUNT = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const SMALL_AMOUNT = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });
const DOLLARS = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const DAY = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });

export function formatCount(count: number): string {
  return COUNT.format(count);
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), BYTE_UNITS.length - 1);
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${BYTE_UNITS[power]}`;
}

/** A span in its largest whole unit: `45s`, `12m`, `3h`, `9d`. */
export function formatSpan(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  if (seconds < 86_400) return `${Math.floor(seconds / 3600)}h`;
  return `${Math.floor(seconds / 86_400)}d`;
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${Number((ms / 1000).toFixed(1))} s`;
  if (ms < 3_600_000) return `${Number((ms / 60_000).toFixed(1))} min`;
  return `${Number((ms / 3_600_000).toFixed(1))} h`;
}

export function formatPercent(share: number): string {
  return share > 0 && share < 0.0005 ? "<0.1%" : PERCENT.format(share);
}

export function formatInterval({ low, high }: Estimate): string {
  return `${formatPercent(low)} to ${formatPercent(high)}`;
}

export function formatAmount(amount: number): string {
  return (Math.abs(amount) < 1 ? SMALL_AMOUNT : AMOUNT).format(amount);
}

export function formatDollars(amount: number): string {
  return amount > 0 && amount < 0.005 ? "<$0.01" : DOLLARS.format(amount);
}

export function formatDay(day: Date | string): string {
  return DAY.format(new Date(day));
}

/** In UTC, as the history is kept: `2026-01-31 09:30:00`. */
export function formatMoment(moment: Date): string {
  return moment.toISOString().slice(0, 19).replace("T", " ");
}
