import { mkdirSync, openSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { errorCode } from "@/lib/domain/common/errors";
import { parseJson } from "@/lib/domain/common/json";

const MAX_LOG_BYTES = 8 * 1024 * 1024;

export function readIfPresent(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** Replaces a file in one step, so that neither a reader nor a crash sees half of it. */
export function replaceFile(path: string, content: string, mode = 0o600): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, content, { mode, flush: true });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

export function writeJson(path: string, value: unknown): void {
  replaceFile(path, `${JSON.stringify(value, null, 2)}\n`);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The JSON object in a file, or nothing if there is no such file. */
export function readJson(path: string): Record<string, unknown> | undefined {
  const text = readIfPresent(path);
  if (text === undefined) return undefined;
  const value = parseJson(text.replace(/^\uFEFF/, ""));
  if (!isRecord(value)) throw new Error(`${path} is not a valid JSON object. Correct it, or delete it.`);
  return value;
}

/** Opens a log for appending, after setting it aside if it has grown large. */
export function openLog(path: string): number {
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) renameSync(path, `${path}.1`);
  return openSync(path, "a", 0o600);
}
