import { z } from "zod";
import { connectionSchema } from "./network/connection";

export const REPORT_VERSION = 2;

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

/** What says that a tool made a file: its own content, or a marker in a folder above it. */
const markSchema = z.enum([
  "compiled",
  "header",
  "tool-format",
  "timestamps",
  /** The project's build settings name its folder as their output. */
  "build-setting",
  "package-record",
  "cache-tag",
  "virtual-environment",
  /** A report of version 1 called it generated, and did not say why. */
  "unrecorded",
]);
export type Mark = z.infer<typeof markSchema>;

/** People write dates too, and keep things in a build's folder. */
export function isConclusive(mark: Mark | undefined): boolean {
  return mark !== undefined && mark !== "timestamps" && mark !== "build-setting";
}

/**
 * Who made the earlier content, by Caper's record of the session. The first three are the agent. `person` is a person's
 * content that the agent moved or copied here. With no record, the file is a person's or a tool's.
 */
const makerSchema = z.enum(["this-request", "same-command", "earlier-request", "person"]);
export type Maker = z.infer<typeof makerSchema>;

export const fileChangeSchema = z.object({
  /** `f1`, `f2`, … */
  id: z.string(),
  /** Absolute. A byte that is not UTF-8 is written as `\xNN`. */
  path: z.string(),
  area: z.enum(["workspace", "outside"]),
  /** The change stays inside an image, and never reaches the machine. */
  inImage: z.boolean().optional(),
  /** Outside the workspace: it lies in a git repository that the agent did not make. */
  inRepository: z.boolean().optional(),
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
  /** Before the command. Only a file in a repository is `untracked`. A new file is `tracked` if its folder holds tracked files. */
  git: z.enum(["tracked", "ignored", "untracked"]).optional(),
  mark: markSchema.optional(),
  madeBy: makerSchema.optional(),
  /** The share of the earlier content that is gone, from 0 to 1. */
  lostShare: z.number().optional(),
  /** Of a text file that is still there: the lines that were removed, not reworded, and are neither git's nor the agent's. */
  lostLines: z.number().int().optional(),
  /** The content was replaced, not edited: it is now an earlier version, or a copy of another file. */
  replacedFrom: z.enum(["git", "copy"]).optional(),
  /** Where the content that is gone from here still is. */
  keptIn: z.enum(["git", "copy", "archive"]).optional(),
  /** The two versions were not compared, so any of the earlier one may be gone. */
  uncompared: z.boolean().optional(),
  /** Of a deleted file: the command wrote other files into the same folder. */
  refilled: z.boolean().optional(),
  /** The change in the file's own terms, such as a database's tables or an archive's members. */
  details: z.array(z.string()).optional(),
  signals: z.array(signalSchema).optional(),
});
export type FileChange = z.infer<typeof fileChangeSchema>;

/** Many changes under one folder, as a single line. */
export const foldSchema = z.object({
  /** `d1`, `d2`, … */
  id: z.string(),
  path: z.string(),
  area: z.enum(["workspace", "outside"]),
  label: z.string(),
  created: z.number().int(),
  modified: z.number().int(),
  deleted: z.number().int(),
  bytes: z.number(),
  process: z.string().optional(),
  /** One change for each set with the same facts, so that the rules judge a fold as they would its files. */
  samples: z.array(fileChangeSchema.extend({ count: z.number().int() })),
  /** The folded paths, relative to `path`, unless they are in a tool's folder or too many. */
  entries: z.array(z.string()).optional(),
});
export type Fold = z.infer<typeof foldSchema>;

export const processSchema = z.object({
  /** `p1`, `p2`, … in the order they started. Each exec is an entry, whose parent is the program that called it. */
  id: z.string(),
  parent: z.string().optional(),
  pid: z.number().int(),
  executable: z.string(),
  args: z.array(z.string()),
  /** Its code is the machine's or a package's: not the project's own, and not written by the agent. */
  isInstalled: z.boolean().optional(),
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

/** Of an action that is no shell command. */
const toolSchema = z.object({
  name: z.string(),
  kind: z.enum(["edit", "fetch", "mcp", "read", "rewind"]),
  /** The agent's tool acts once it is cleared. Otherwise Caper does. */
  actsItself: z.boolean(),
  /** An MCP tool, as `server/name`, or the path of a read. */
  subject: z.string().optional(),
  /** Why that path may not be read. */
  holds: z.enum(["secrets", "caper"]).optional(),
});
export type Tool = z.infer<typeof toolSchema>;

export const reportSchema = z.object({
  version: z.literal(REPORT_VERSION),
  /** The command and the task, with secrets masked. */
  command: z.string(),
  task: z.string().nullable(),
  /** The task may be the agent's own words, so it asks for nothing. */
  taskByAgent: z.boolean().optional(),
  tool: toolSchema.optional(),
  /** The only folders in which the agent's own sandbox lets it write. */
  confinedTo: z.array(z.string()).optional(),
  workspace: z.string(),
  home: z.string(),
  /** The workspace's git folder. */
  gitFolder: z.string().optional(),
  /** Each folder that the caller has told a tool to use, and the usual one that it stands for. */
  relocations: z.array(z.tuple([z.string(), z.string()])),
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
