/** Names a long step on stderr, and shows the time pass: in place at a terminal, and now and then in a log. */
export async function withProgress<T>(label: string, work: () => Promise<T>): Promise<T> {
  const { stderr } = process;
  const started = Date.now();
  const line = (state: string): string => `${label}… ${state}${Math.round((Date.now() - started) / 1000)} s`;
  const show = (text: string): boolean => stderr.write(stderr.isTTY ? `\r\x1b[K${text}` : `${text}\n`);
  show(`${label}…`);
  const timer = setInterval(() => show(line("")), stderr.isTTY ? 1000 : 15_000);
  try {
    const result = await work();
    show(line("done in "));
    return result;
  } finally {
    clearInterval(timer);
    if (stderr.isTTY) stderr.write("\n");
  }
}
