/** One JSON line on stderr. It never holds a command's text or output. */
export function warn(message: string): void {
  console.error(JSON.stringify({ level: "warn", time: new Date().toISOString(), name: "worker", msg: message }));
}
