/** A smaller layer is left for the commit to flush. */
const SMALL_LAYER_ENTRIES = 1000;
/** Each flush holds the command up a little. */
const BATCH_ENTRIES = 4096;

/**
 * Writes a layer of many files to disk while its command runs and its report is built, which leaves little for the
 * commit to flush. A failure fails the command, because the kernel tells of a failed write only once.
 */
export class EarlyFlush {
  private unflushed = 0;
  private underWay: Promise<void> | undefined;

  constructor(private readonly flush: () => Promise<void>) {}

  noteNewEntry(): void {
    if (++this.unflushed < BATCH_ENTRIES || this.underWay) return;
    this.unflushed = 0;
    this.underWay = this.flush().then(() => {
      this.underWay = undefined;
    });
    // A failed flush stays under way, so `finish` throws its error.
    this.underWay.catch(() => {});
  }

  async finish(layerEntries: number): Promise<void> {
    await Promise.all([this.underWay, layerEntries > SMALL_LAYER_ENTRIES && this.flush()]);
  }
}
