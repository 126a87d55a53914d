/** Durations are tallied in buckets that grow by this factor, so a quantile is within 10% of the true one. */
const GROWTH = 1.2;

export interface DurationBucket {
  bucket: number;
  count: number;
}

export function bucketOf(milliseconds: number): number {
  return Math.round(Math.log(Math.max(1, milliseconds)) / Math.log(GROWTH));
}

function millisecondsOf(bucket: number): number {
  return GROWTH ** bucket;
}

export function quantile(buckets: readonly DurationBucket[], share: number): number | null {
  let remaining = share * buckets.reduce((total, { count }) => total + count, 0);
  for (const { bucket, count } of buckets.toSorted((a, b) => a.bucket - b.bucket)) {
    remaining -= count;
    if (count > 0 && remaining <= 0) return millisecondsOf(bucket);
  }
  return null;
}
