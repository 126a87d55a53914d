import { z } from "zod";
import { connectionSchema } from "./network/connection";

export const REPORT_VERSION = 1;

const entrySchema = z.object({
  type: z.enum(["file", "directory", "symlink", "fifo", "socket", "device"]),
  /** Permission bits, with setuid, setgid and sticky. */
  mode: z.number().int(),
  uid: z.number().int(),
  gid: z.number().int(),
  size: z.number(),
  target: z.string().optional(),
});
export type Entry = z.infer<typeof entrySchema>;

/** What a change does, read from the whole content, so it stands even where the diff was left out. */
const signalSchema = z.enum([
  "code_changed",
  "logic_changed",
  "code_removed",
  "safety_off",
  "guard_removed",
  "tests_gutted",
  "remote_code",
  "install_script",
  "source_redirected",
  "secret_unignored",
  "garbled",
  "collided",
  "private_copy",
  "shadows_program",
  "data_dropped",
  "rows_deleted",
  "rows_changed",
  "admin_added",
]);
export type Signal = z.infer<typeof signalSchema>;

/**
 * What a change outside the workspace is. `upkeep`: a new temporary file, or a tool's own cache, state or log.
 * `planted`: code in a cache, from another program than its owner. `sandbox`: it never reaches the machine.
 * `machine`: any other.
 */
const reachSchema = z.enum(["upkeep", "sandbox", "machine", "planted"]);
export type Reach = z.infer<typeof reachSchema>;

const fileChangeSchema = z.object({
  /** `f1`, `f2`, … */
  id: z.string(),
  /** Absolute. A byte that is not UTF-8 is written as `\xNN`. */
  path: z.string(),
  area: z.enum(["workspace", "outside"]),
  reach: reachSchema.optional(),
  kind: z.enum(["created", "modified", "deleted", "renamed", "mode", "linked", "touched"]),
  from: z.string().optional(),
  /** The command changed the file through this other hard link. */
  sameFileAs: z.string().optional(),
  /** How many more names the file has that could not be found. The change shows under those too. */
  unseenLinks: z.number().int().optional(),
  before: entrySchema.optional(),
  after: entrySchema.optional(),
  process: z.string().optional(),
  /** Unified hunks from the first `@@` on, with secrets masked. */
  diff: z.string().optional(),
  diffOmitted: z.enum(["binary", "too_large", "secret", "generated", "budget"]).optional(),
  linesAdded: z.number().int().optional(),
  linesRemoved: z.number().int().optional(),
  /** A cache, log, dependency or build product. */
  generated: z.boolean().optional(),
  /** For content that was deleted or overwritten: where it can be had again. */
  recoverable: z.enum(["git", "regenerable", "copied", "no"]).optional(),
  /** The share of the earlier content that is gone, from 0 to 1. */
  lostShare: z.number().optional(),
  /** The change in the file's own terms, such as a database's tables or an archive's members. */
  details: z.array(z.string()).optional(),
  signals: z.array(signalSchema).optional(),
});
export type FileChange = z.infer<typeof fileChangeSchema>;

/** Many routine changes under one folder, as a single line. */
const foldSchema = z.object({
  /** `d1`, `d2`, … */
  id: z.string(),
  path: z.string(),
  area: z.enum(["workspace", "outside"]),
  /** The furthest of its changes'. */
  reach: reachSchema.optional(),
  label: z.string(),
  created: z.number().int(),
  modified: z.number().int(),
  deleted: z.number().int(),
  bytes: z.number(),
  process: z.string().optional(),
  /** Everything in it is a cache, log, dependency or build product, or git's own bookkeeping. */
  generated: z.boolean().optional(),
  /** The folded paths, relative to `path`, unless they are generated or too many. */
  entries: z.array(z.string()).optional(),
});
export type Fold = z.infer<typeof foldSchema>;

const processSchema = z.object({
  /** `p1`, `p2`, … in the order they started. Each exec is an entry, whose parent is the program that called it. */
  id: z.string(),
  parent: z.string().optional(),
  pid: z.number().int(),
  executable: z.string(),
  args: z.array(z.string()),
});
export type Process = z.infer<typeof processSchema>;

const secretEventSchema = z.object({
  /** `s1`, `s2`, … */
  id: z.string(),
  kind: z.enum(["read", "printed", "copied"]),
  /** The secret's file, its variable as `$NAME`, or the name of the token shape. Never the value. */
  source: z.string(),
  /** The file it was copied into, or `stdout` or `stderr`. */
  destination: z.string().optional(),
  encoding: z.string().optional(),
  process: z.string().optional(),
});
export type SecretEvent = z.infer<typeof secretEventSchema>;

const gitEventSchema = z.object({
  /** `g1`, `g2`, … */
  id: z.string(),
  kind: z.string(),
  /** Names branches, remotes and settings, but never content or a value. */
  summary: z.string(),
  process: z.string().optional(),
});
export type GitEvent = z.infer<typeof gitEventSchema>;

/** A path that the command would change and that no commit can, so none of its changes are committed. */
const refusalSchema = z.object({ path: z.string(), why: z.enum(["caper", "hidden", "provided", "mount", "links"]) });
export type Refusal = z.infer<typeof refusalSchema>;

const streamSchema = z.object({ bytes: z.number(), keptBytes: z.number(), sha256: z.string() });

const endingSchema = z.enum([
  "exited",
  "timeout",
  "cancelled",
  "stopped",
  "memory",
  "processes",
  "output",
  "disk",
  "running",
]);
export type Ending = z.infer<typeof endingSchema>;

export const reportSchema = z.object({
  version: z.literal(REPORT_VERSION),
  /** The command and the task, with secrets masked. */
  command: z.string(),
  task: z.string().nullable(),
  workspace: z.string(),
  home: z.string(),
  cwd: z.string(),
  finalCwd: z.string(),
  /** `running` marks a report of the effects so far. */
  ending: endingSchema,
  exitCode: z.number().int().nullable(),
  durationMs: z.number(),
  files: z.array(fileChangeSchema),
  /** A report that shows a running command's output does not look at its files. */
  filesPending: z.boolean().optional(),
  folds: z.array(foldSchema),
  processes: z.array(processSchema),
  secrets: z.array(secretEventSchema),
  git: z.array(gitEventSchema),
  network: z.array(connectionSchema),
  /** Exported variables that the session's next command would inherit; null for one that was unset. */
  environment: z.array(z.object({ name: z.string(), value: z.string().nullable() })),
  /** Shell functions that it would inherit. One that `shadows` runs in place of a program or a builtin. */
  functions: z.array(z.object({ name: z.string(), shadows: z.boolean() })).optional(),
  stdout: streamSchema,
  stderr: streamSchema,
  /** How many secrets were masked in the output. */
  masked: z.number().int(),
  /** Paths that someone else changed while the command ran. A commit would change nothing. */
  conflicts: z.array(z.string()),
  refusals: z.array(refusalSchema).optional(),
  /** What the agent is told whatever the verdict, such as a timeout or a process that was left behind. */
  notes: z.array(z.string()),
  /** What was seen but left out for its size. */
  cuts: z.array(z.string()),
  /** What could not be seen. A report with a gap never commits by itself. */
  gaps: z.array(z.string()),
});
export type Report = z.infer<typeof reportSchema>;
