/** Resolves at the first signal to stop. Later ones are ignored: npm passes on a Ctrl-C that has already arrived. */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => resolve());
  });
}
