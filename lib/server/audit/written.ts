import { createHash } from "node:crypto";
import { query, sql, storableText } from "../db/sql";
import { fingerprint } from "../secret";

/**
 * The columns of a command that history shows, each with its value before any write. Whatever writes one puts
 * `written(…)` under `wrote` in the data of its audit row, and Verify compares the column with the last such row.
 */
export const COVERED_COLUMNS = {
  command: "",
  task: null,
  tool: null,
  turn: null,
  cwd: "",
  workspace: null,
  tokenId: null,
  ownerId: null,
  submitterName: "",
  background: false,
  reportHash: null,
  score: null,
  verdict: null,
  humanVerdict: null,
  reason: null,
  comment: null,
  cause: null,
  exitCode: null,
  finalCwd: null,
  masked: 0,
  timedOut: false,
  conflicts: [],
  changedReads: [],
  notes: [],
  policyFolders: [],
  startedAt: null,
  heldAt: null,
  decidedAt: null,
  finishedAt: null,
} as const;

/** What lies in other tables: the session's name, the row of `assessments`, and the hashes of the report and output. */
export const COVERED_PARTS = { sessionName: null, assessment: null, report: null, output: null } as const;

export type Covered = keyof typeof COVERED_COLUMNS | keyof typeof COVERED_PARTS;

/** A number, flag, time or empty value as it is, and a digest of anything else. */
export type Mark = string | number | boolean | null;
export type Written = Partial<Record<Covered, Mark>>;

const DIGEST_LENGTH = 22;
const KEY_NAME_LENGTH = 6;

/** The same text for a value before it is stored and after it is read back, although jsonb reorders keys. */
function canonical(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(storableText(value));
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value ?? null);
  const given = Object.entries(value).filter(([, part]) => part !== undefined);
  return `{${given
    .map(([name, part]) => `${JSON.stringify(name)}:${canonical(part)}`)
    .sort()
    .join()}}`;
}

export function markOf(value: unknown): Mark {
  if (value === null || value === undefined) return null;
  if (typeof value === "number" || typeof value === "boolean") return value;
  if (value instanceof Date) return value.getTime();
  const text = canonical(value);
  return text === "[]" ? text : createHash("sha256").update(text).digest("base64url").slice(0, DIGEST_LENGTH);
}

let keyName: string | undefined;

/** For text that may still hold a secret: without `CAPER_SECRET`, nobody can test a guess against it. */
export function keyedMarkOf(text: unknown): string {
  keyName ??= fingerprint("audit key").slice(0, KEY_NAME_LENGTH);
  return `${keyName}.${fingerprint(`audit ${canonical(text)}`).slice(0, DIGEST_LENGTH)}`;
}

/** Of these values, the covered ones. */
export function written(values: object): Written {
  const covered = Object.entries(values).filter(
    ([name, value]) => value !== undefined && (name in COVERED_COLUMNS || name in COVERED_PARTS),
  );
  return Object.fromEntries(covered.map(([name, value]) => [name, markOf(value)]));
}

/** For a new command. Only its report can tell which words of its text and task are secrets. */
export function submitted<Values extends { command: string; task: string | null }>(values: Values): Written {
  const { command, task, ...rest } = values;
  const given = Object.entries(rest).filter(([, value]) => value !== null && value !== false);
  const texts = { command: keyedMarkOf(command), task: task === null ? undefined : keyedMarkOf(task) };
  return { ...written(Object.fromEntries(given)), ...texts };
}

export function outputHash(stdout: Uint8Array, stderr: Uint8Array): string {
  return createHash("sha256").update(`${stdout.length}:`).update(stdout).update(stderr).digest("hex");
}

/** The two hashes of the row `r` of `command_reports`. */
export const REPORT_HASHES = sql`
  encode(sha256(convert_to(r.report, 'UTF8')), 'hex') AS report,
  encode(sha256(convert_to(octet_length(r.stdout) || ':', 'UTF8') || r.stdout || r.stderr), 'hex') AS output`;

/**
 * A running command's progress is stored with no audit row. If it stops running without a report, this covers the
 * progress as it stands. `writtenBy` tells whether more arrives meanwhile.
 */
export async function progressSoFar(id: string): Promise<{ writtenBy: string | null; wrote: Written } | undefined> {
  const [found] = await query<{ writtenBy: string | null; workspace: string | null }>(sql`
    SELECT c.written_by AS "writtenBy", c.command, c.task, c.workspace, c.masked, ${REPORT_HASHES}
    FROM commands c LEFT JOIN command_reports r ON r.command_id = c.id WHERE c.id = ${id} AND c.state = 'running'`);
  return found && { writtenBy: found.writtenBy, wrote: found.workspace === null ? {} : written(found) };
}
