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

/** JSON lines on stdout. Log ids and states, never a command's text, a header or a body. */
export const log = pino({
  level: process.env.CAPER_LOG_LEVEL || "info",
  timestamp: pino.stdTimeFunctions.isoTime,
  formatters: { level: (level) => ({ level }) },
  serializers: { err: describeError },
});
