"use client";

import { type ReactNode, useSyncExternalStore } from "react";
import { formatSpan } from "./format";

const listeners = new Set<() => void>();
let clock: ReturnType<typeof setInterval> | undefined;

function onTick(listener: () => void): () => void {
  listeners.add(listener);
  clock ??= setInterval(() => {
    for (const notify of listeners) notify();
  }, 1000);
  return () => {
    listeners.delete(listener);
    if (listeners.size > 0) return;
    clearInterval(clock);
    clock = undefined;
  };
}

function describe(date: Date, bare: boolean): string {
  const elapsed = Date.now() - date.getTime();
  const span = formatSpan(Math.abs(elapsed));
  if (bare) return span;
  if (elapsed > -2000 && elapsed < 5000) return "just now";
  return elapsed > 0 ? `${span} ago` : `in ${span}`;
}

/** `3m ago` or `in 2h`, kept current, with the exact time on hover. `bare` gives the span alone. */
export function RelativeTime({ date, bare = false }: { date: Date | string; bare?: boolean }): ReactNode {
  const moment = new Date(date);
  const read = (): string => describe(moment, bare);
  const text = useSyncExternalStore(onTick, read, read);
  return (
    <time
      dateTime={moment.toISOString()}
      title={moment.toUTCString()}
      className="whitespace-nowrap tabular-nums"
      suppressHydrationWarning
    >
      {text}
    </time>
  );
}
