import { z } from "zod";
import { errandSchema } from "@/lib/domain/tool-call";
import { outcomeSchema, reportUploadSchema } from "@/lib/domain/worker-protocol";

/** It becomes a folder's name and a part of a URL. */
export const commandIdSchema = z.string().regex(/^[\w-]+$/);
const variablesSchema = z.record(z.string(), z.string());

const limitsSchema = z.object({
  memoryBytes: z.number(),
  /** Processes and threads. */
  processes: z.number(),
  /** Written to stdout and stderr, whether kept or not. */
  outputBytes: z.number(),
  /** Written to the command's layer. */
  diskBytes: z.number(),
});
export type Limits = z.infer<typeof limitsSchema>;

/** A folder at `target` inside the sandbox, which the supervisor finds at `source`. */
const folderSchema = z.object({ target: z.string(), source: z.string() });
export type Folder = z.infer<typeof folderSchema>;

const seededFileSchema = z.object({ path: z.string(), base64: z.string(), mode: z.number() });
export type SeededFile = z.infer<typeof seededFileSchema>;

/** Paths are as the supervisor sees them. */
export const storeSpecSchema = z.object({ state: z.string(), program: z.string() });
export type StoreSpec = z.infer<typeof storeSpecSchema>;

export const sandboxSpecSchema = z.object({
  /** `host` is the supervisor's own machine, with all that is mounted on it. */
  root: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("host") }),
    z.object({ kind: z.literal("image"), source: z.string() }),
  ]),
  workspace: z.string(),
  /** The workspace is made empty, in the supervisor's own store, and no commit reaches the machine. */
  disposable: z.boolean().optional(),
  /** The supervisor itself sees the machine's files at their own paths, whatever root the command gets. */
  seesMachine: z.boolean(),
  /** The workspace, what is mounted inside it, and its git folder. */
  real: z.array(folderSchema),
  /** Further folders of the machine to show in an image. */
  shown: z.array(folderSchema),
  /** They need not exist. */
  hidden: z.array(z.string()),
  /** No commit changes these. */
  protectedPaths: z.array(z.string()),
  files: z.array(seededFileSchema),
  user: z.object({ name: z.string(), home: z.string(), umask: z.number(), groups: z.array(z.number()) }),
  /** For a command that brings no variables of its own. */
  env: variablesSchema,
  limits: limitsSchema,
});
export type SandboxSpec = z.infer<typeof sandboxSpecSchema>;

/** What one command of a named session leaves for the next. A null variable was unset. */
const shellStateSchema = z.object({ cwd: z.string(), env: z.record(z.string(), z.string().nullable()) });
export type ShellState = z.infer<typeof shellStateSchema>;

/** `calledFrom` is the folder that the caller was in at the time. */
const carriedStateSchema = shellStateSchema.extend({ calledFrom: z.string() });
export type CarriedState = z.infer<typeof carriedStateSchema>;

export const runRequestSchema = z.object({
  id: commandIdSchema,
  command: z.string(),
  /** With this, `command` is only a description. The links in its paths are resolved. */
  errand: errandSchema.optional(),
  confinedTo: z.array(z.string()).optional(),
  task: z.string().nullable(),
  taskByAgent: z.boolean().optional(),
  /** For an evaluation's set-up: what it makes is not recorded as the agent's. */
  byPerson: z.boolean().optional(),
  cwd: z.string(),
  /** The caller's own folder, where the command starts if `cwd` has gone. */
  calledFrom: z.string(),
  /** The workspace's git folder, if that is not simply `.git`. */
  git: z.object({ directory: z.string(), common: z.string() }).optional(),
  /** In place of the sandbox's variables. They reach the command alone. */
  callerEnv: variablesSchema.optional(),
  /** What the worker has to tell the agent. */
  notes: z.array(z.string()).optional(),
  /** Undefined when nothing is carried from command to command. */
  env: shellStateSchema.shape.env.optional(),
  timeoutMs: z.number(),
  stdinBase64: z.string().optional(),
  background: z.boolean(),
});
export type RunRequest = z.infer<typeof runRequestSchema>;

/** The machine's files that a command read, and when it started. */
export const readFilesSchema = z.object({ startedNs: z.string().regex(/^\d+$/), paths: z.array(z.string()) });
export type ReadFiles = z.infer<typeof readFilesSchema>;

/** For tests: what goes wrong in a commit, and after how many checkpoints. */
export const faultSchema = z.object({ after: z.number(), kind: z.enum(["crash", "full-disk"]) });
export type Fault = z.infer<typeof faultSchema>;

export const settlementSchema = z.object({
  outcome: outcomeSchema,
  /** After a commit: what the session carries on. */
  shell: carriedStateSchema.optional(),
  /** Some of its changes were set aside, not committed. */
  hasSetAside: z.boolean().optional(),
});
export type Settlement = z.infer<typeof settlementSchema>;

/** How an edit stands that the agent's own tool was cleared to make. */
export const arrivalSchema = z.discriminatedUnion("kind", [
  /** A commit now only records it. */
  z.object({ kind: z.literal("arrived") }),
  /** `differing` have changed, but not to what was reviewed. */
  z.object({ kind: z.literal("awaited"), paths: z.array(z.string()), differing: z.array(z.string()) }),
  z.object({ kind: z.literal("lost"), message: z.string() }),
]);
export type Arrival = z.infer<typeof arrivalSchema>;

/** The folder of a supervisor's state into which it sets layers aside. */
export const SET_ASIDE_FOLDER = "set-aside";

export const progressSchema = z.object({ id: commandIdSchema, upload: reportUploadSchema });
export type Progress = z.infer<typeof progressSchema>;

export const openFileSchema = z.object({
  device: z.string().regex(/^\d+$/),
  inode: z.string().regex(/^\d+$/),
  name: z.string(),
  isLocked: z.boolean(),
});
export type OpenFile = z.infer<typeof openFileSchema>;

export const fileUserSchema = z.object({ pid: z.number(), program: z.string() });
export type FileUser = z.infer<typeof fileUserSchema>;
