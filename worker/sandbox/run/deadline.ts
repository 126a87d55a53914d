/** A timeout whose clock stands still while the command waits for a verdict. */
export class Deadline {
  private timer: NodeJS.Timeout | undefined;
  private resumedAt = 0;
  private pauses = 0;
  private cancelled = false;

  constructor(
    private leftMs: number,
    private readonly onExpiry: () => void,
  ) {
    this.arm();
  }

  /** Returns the function that ends this pause. Pauses may overlap. */
  pause(): () => void {
    if (this.pauses++ === 0) {
      clearTimeout(this.timer);
      this.leftMs -= performance.now() - this.resumedAt;
    }
    let ended = false;
    return () => {
      if (!ended && --this.pauses === 0) this.arm();
      ended = true;
    };
  }

  cancel(): void {
    this.cancelled = true;
    clearTimeout(this.timer);
  }

  private arm(): void {
    if (this.cancelled) return;
    this.resumedAt = performance.now();
    this.timer = setTimeout(this.onExpiry, this.leftMs);
  }
}
