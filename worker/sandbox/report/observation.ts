import type { Relocation } from "@/lib/domain/files/tool-folders";
import type { Connection } from "@/lib/domain/network/connection";
import type { Ending, Entry, FileChange, Process, Report } from "@/lib/domain/report";
import type { SecretVariable } from "@/lib/domain/secrets/secret-variables";
import type { Authorship, Deed } from "@/worker/sandbox/settle/authorship";

/**
 * Paths here are strings in which a byte that is not UTF-8 is a lone surrogate (see `lib/entries/raw-path.ts`).
 * Pass them through `toBytes` for the file system, and `toDisplay` for people.
 */
export interface ObservedEntry extends Entry {
  /** Where the supervisor can read it. Links are never to be followed from here. */
  storedAt: string;
  links: number;
  /** Only of an entry that has other names too. */
  inode?: string;
}

/** One path that differs from the snapshot. Each entry of a created or deleted folder is listed too. */
export interface ObservedChange extends Pick<FileChange, "sameFileAs" | "unseenLinks"> {
  /** Absolute, as the command saw it. */
  path: string;
  /** A linked worktree's or submodule's git folder counts as workspace. */
  area: "workspace" | "outside";
  before?: ObservedEntry;
  after?: ObservedEntry;
  /** Type and content (or link target) are the same before and after. */
  sameContent: boolean;
  /**
   * Where `before` was, when a renamed folder took it along. Such a folder is one change, and of its entries only
   * those that changed are listed. Every other rename shows as a deletion, a creation and an entry in `moves`.
   */
  from?: string;
  /** The names of the extended attributes that differ. */
  extendedAttributes?: string[];
  /** The last process that asked to change this path. */
  process?: string;
}

export interface ObservedStream {
  /** The whole stream, or its head and tail around a marker. */
  kept: Buffer;
  bytes: number;
}

/** Both sides of the snapshot, by absolute path. Neither follows a link, in any part of the path. */
export interface SnapshotView {
  before(path: string): ObservedEntry | undefined;
  after(path: string): ObservedEntry | undefined;
  /** The names in a folder, or none if it is not one. */
  listBefore(path: string): string[];
  listAfter(path: string): string[];
}

/** Everything the supervisor saw of one run, with nothing yet judged, folded or masked. */
export interface Observation
  extends Pick<
    Report,
    | "command"
    | "task"
    | "taskByAgent"
    | "tool"
    | "confinedTo"
    | "workspace"
    | "home"
    | "cwd"
    | "finalCwd"
    | "exitCode"
    | "durationMs"
    | "environment"
    | "functions"
    | "refusals"
    | "notes"
    | "gaps"
  > {
  ending: Ending;
  /** The workspace's git folder, and the one it shares with other worktrees. */
  git?: { directory: string; common: string };
  changes: ObservedChange[];
  view: SnapshotView;
  relocations: Relocation[];
  authorship: Authorship;
  /** What this command's own deeds will be recorded under. */
  action: Pick<Deed, "request" | "command" | "fromNs">;
  /** Whether a change here never reaches the machine. */
  staysInSandbox(path: string): boolean;
  /** Those that the command started with, and those of them whose values showed while it ran. */
  secretVariables: SecretVariable[];
  shownVariables: SecretVariable[];
  processes: Process[];
  /** Each file that was opened, with links resolved, and the first process to open it. */
  opened: Map<string, string | undefined>;
  /** Renames and hard links that were attempted, in order. */
  moves: { kind: "rename" | "link"; from: string; to: string; process?: string }[];
  connections: Connection[];
  stdout: ObservedStream;
  stderr: ObservedStream;
  conflicts: string[];
  /** A private folder for copies. It is removed with the command's layer. */
  scratch: string;
}

/** What leaves the sandbox, with no secret in it, and the deeds, which stay. */
export interface BuiltReport {
  deeds: Deed[];
  report: Report;
  stdout: Buffer;
  stderr: Buffer;
}
