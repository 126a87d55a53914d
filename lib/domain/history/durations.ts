/** Durations are tallied in buckets that grow by this factor, so a quantile of them is within 5% of the true one. */
export const BUCKET_GROWTH = 1.1;

/** A period with more durations than this is read from the buckets. */
export const MOST_EXACT_DURATIONS = 5000;

export interface Duration {
  ms: number;
  count: number;
}

export function middleOfBucket(bucket: number): number {
  return BUCKET_GROWTH ** bucket;
}

/** Where the share ends between two values, it is their mean, as the median of an even number of values is. */
export function quantile(durations: readonly Duration[], share: number): number | null {
  const sorted = durations.filter(({ count }) => count > 0).sort((a, b) => a.ms - b.ms);
  let remaining = share * sorted.reduce((total, { count }) => total + count, 0);
  for (const [index, { ms, count }] of sorted.entries()) {
    remaining -= count;
    if (Math.abs(remaining) < 1e-6) return (ms + (sorted[index + 1]?.ms ?? ms)) / 2;
    if (remaining < 0) return ms;
  }
  return null;
}
