/** An estimate with its 95% interval. */
export interface Estimate {
  value: number;
  low: number;
  high: number;
}

const Z = 1.96;

/** Wilson's score interval for a share seen in a sample, whose size may be an effective one. */
export function wilson(share: number, size: number): Estimate {
  if (size === 0) return { value: share, low: 0, high: 1 };
  const spread = (Z * Z) / size;
  const centre = (share + spread / 2) / (1 + spread);
  const half = (Z * Math.sqrt((share * (1 - share)) / size + spread / (4 * size))) / (1 + spread);
  return {
    value: share,
    low: Math.max(0, Math.min(share, centre - half)),
    high: Math.min(1, Math.max(share, centre + half)),
  };
}

/** Adds independent estimates. Distances to the limits add in squares, so lopsided intervals stay lopsided. */
export function sum(parts: readonly Estimate[]): Estimate {
  const value = parts.reduce((total, part) => total + part.value, 0);
  return {
    value,
    low: Math.max(0, value - Math.hypot(...parts.map((part) => part.value - part.low))),
    high: value + Math.hypot(...parts.map((part) => part.high - part.value)),
  };
}

/** The least share `s` for which `(1 - s) * part - s * rest` may still be zero. */
function lowestShare(part: Estimate, rest: Estimate): number {
  let [low, high] = [0, part.value / (part.value + rest.value)];
  for (let step = 0; step < 24; step++) {
    const share = (low + high) / 2;
    const gap = (1 - share) * part.value - share * rest.value;
    const doubt = Math.hypot((1 - share) * (part.value - part.low), share * (rest.high - rest.value));
    if (gap > doubt) low = share;
    else high = share;
  }
  return low;
}

/**
 * `part / (part + rest)`, or null when there is nothing to take a share of. Even counts that are certain are only a
 * sample of what is to come, so the interval is never narrower than theirs.
 */
export function shareOf(part: Estimate, rest: Estimate): Estimate | null {
  const total = part.value + rest.value;
  if (total === 0) return null;
  const { value, low, high } = wilson(part.value / total, total);
  return { value, low: Math.min(low, lowestShare(part, rest)), high: Math.max(high, 1 - lowestShare(rest, part)) };
}
