const ORPHAN_GRACE_MS = 5000;

/** The channel to `caper up` closes however that ends, so that even its `kill -9` leaves nothing behind. */
export function stopWithParent(): void {
  const stop = (): void => {
    process.kill(process.pid, "SIGTERM");
    setTimeout(() => process.exit(1), ORPHAN_GRACE_MS).unref();
  };
  if (!process.send) return;
  if (process.connected) process.once("disconnect", stop).channel?.unref();
  else stop();
}
