import { pino } from "pino";

/** Database errors carry the values of the failed statement, so only these fields of an error are logged. */
function describeError(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) };
  return {
    type: error.name,
    message: error.message,
    code: "code" in error ? error.code : undefined,
    stack: error.stack,
  };
}

let lostLines = 0;

/** Pino's own destination keeps every line that it cannot write, and throws. This one drops them, and says so later. */
function write(line: string): void {
  const lost = lostLines;
  lostLines = 0;
  const notice = { level: "warn", time: new Date().toISOString(), lost, msg: "log lines could not be written" };
  // The newline ends a line that was cut short.
  process.stdout.write(lost > 0 ? `\n${JSON.stringify(notice)}\n${line}` : line, (error) => {
    if (error) lostLines += lost + 1;
  });
}

/** JSON lines on stdout. Log ids and states, never a command's text, a header or a body. */
export const log = pino(
  {
    level: process.env.CAPER_LOG_LEVEL || "info",
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
    serializers: { err: describeError },
  },
  { write },
);
