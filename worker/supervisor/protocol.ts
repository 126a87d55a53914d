import type { Outcome, ReportUpload } from "@/lib/domain/worker-protocol";

export interface Limits {
  memoryBytes: number;
  /** Processes and threads. */
  processes: number;
  /** Written to stdout and stderr, whether kept or not. */
  outputBytes: number;
  /** Written to the command's layer. */
  diskBytes: number;
}

/** A folder at `target` inside the sandbox, which the supervisor finds at `source`. */
export interface Folder {
  target: string;
  source: string;
}

export interface SeededFile {
  path: string;
  base64: string;
  mode: number;
}

/** Paths are as the supervisor sees them. */
export interface StoreSpec {
  state: string;
  program: string;
}

export interface SandboxSpec {
  /** `host` is the supervisor's own machine, with all that is mounted on it. */
  root: { kind: "host" } | { kind: "image"; source: string };
  workspace: string;
  /** The workspace is made empty, in the supervisor's own store. */
  disposable?: boolean;
  /** The folders that commits change: the workspace first. */
  real: Folder[];
  /** Further folders to show, whose changes stay in the session. */
  shown: Folder[];
  hidden: string[];
  files: SeededFile[];
  user: { name: string; home: string; umask: number };
  env: Record<string, string>;
  limits: Limits;
}

/** What one command of a named session leaves for the next. A null variable was unset. */
export interface ShellState {
  cwd: string;
  env: Record<string, string | null>;
}

/** `calledFrom` is the folder that the caller was in at the time. */
export type CarriedState = ShellState & { calledFrom: string };

export interface RunRequest {
  id: string;
  command: string;
  task: string | null;
  cwd: string;
  /** The caller's own folder, where the command starts if `cwd` has gone. */
  calledFrom: string;
  /** The workspace's git folder, if that is not simply `.git`. */
  git?: { directory: string; common: string };
  /** Undefined when nothing is carried from command to command. */
  env?: ShellState["env"];
  timeoutMs: number;
  stdinBase64?: string;
  background: boolean;
}

export interface Fault {
  /** How many checkpoints to pass first. */
  after: number;
  kind: "crash" | "full-disk";
}

export interface Settlement {
  outcome: Outcome;
  /** After a commit: what the session carries on, and how much undo keeps. */
  shell?: CarriedState;
  undoBytes?: number;
}

/** The calls that a worker makes. Each may be repeated, except `run`. */
export interface SupervisorCalls {
  start(spec: StoreSpec): void;
  open(spec: SandboxSpec): void;
  run(request: RunRequest): ReportUpload;
  /** Ends a running command, whose `run` then returns. */
  stop(request: { id: string; ending: "stopped" | "cancelled" }): void;
  /** Makes a staged layer survive a power cut. */
  flush(request: { id: string }): void;
  commit(request: { id: string; reportHash: string; fault?: Fault }): Settlement;
  undo(request: { id: string; fault?: Fault }): Settlement;
  /** Finishes a commit or undo that a crash cut short, if there is one. */
  recover(request: { id: string }): Settlement | null;
  /** Ends the commands if they still run, and deletes all that is stored of them. */
  drop(request: { ids: string[] }): void;
  /** Deletes the session's layer, and with `commands`, every command's too. */
  wipe(request: { commands: boolean }): void;
}

/** The supervisor's call to the worker with a background job's effects so far. */
export const PROGRESS_METHOD = "progress";
export type Progress = { id: string; upload: ReportUpload };
