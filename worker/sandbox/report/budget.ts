const TIME_LIMIT_MS = 30_000;
const MAX_NOTES = 20;

/** Bounds the work on one report, and records what each bound left out. */
export class Budget {
  readonly cuts = new Set<string>();
  readonly gaps = new Set<string>();
  private readonly deadline = performance.now() + TIME_LIMIT_MS;

  /** Seen and judged, but not shown. */
  cut(what: string): void {
    if (this.cuts.size < MAX_NOTES) this.cuts.add(what);
  }

  /** Not seen, so the command cannot commit by itself. */
  gap(what: string): void {
    if (this.gaps.size < MAX_NOTES) this.gaps.add(what);
  }

  /** When this is false the caller skips its work, so it records the gap too. */
  hasTimeFor(work: string): boolean {
    if (performance.now() < this.deadline) return true;
    this.gap(`There was not enough time to ${work}.`);
    return false;
  }
}
