import type { Estimate } from "@/lib/domain/tuning/intervals";

const PERCENT = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });
const AMOUNT = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const SMALL_AMOUNT = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });
const DOLLARS = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const DAY = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });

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
