import { errorCode } from "@/lib/domain/common/errors";

const DISK_FULL = "53100";
const SOCKET_CODES = /^(ECONNREFUSED|ECONNRESET|EPIPE|ETIMEDOUT|ENOENT|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH)$/;
// PostgreSQL's classes for connections, resources and shutdown, then Prisma's for the same.
const SERVER_CODES = /^(08...|53...|57P0.|P100[128]|P1017|P2024|P2037)$/;
// node-postgres gives these no code.
const LOST_CONNECTION = /Connection terminated|connection error|timeout exceeded when trying to connect/;

/** True when the database could not be reached, so that the same request may work in a moment. */
export function isOutage(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  const code = "code" in error ? String(error.code) : "";
  const isFileError = "syscall" in error && error.syscall === "open";
  return (SOCKET_CODES.test(code) && !isFileError) || SERVER_CODES.test(code) || LOST_CONNECTION.test(error.message);
}

/** True when the database refused a statement for want of space. After a PANIC, it may still have kept it. */
export function isDatabaseFull(error: unknown): boolean {
  return errorCode(error) === DISK_FULL && (error as { severity?: string }).severity === "ERROR";
}
