import { baseName } from "@/lib/domain/common/paths";
import { type Entry, type FileChange, REPORT_VERSION, type Report } from "@/lib/domain/report";

const HOME = "/home/dev";
const WORKSPACE = `${HOME}/shop`;
const BYTES_A_LINE = 40;

/** Its path is relative to the workspace. */
type Change = Omit<FileChange, "id" | "area">;

function file(lines: number, mode = 0o644): Entry {
  return { type: "file", mode, uid: 1000, gid: 1000, size: lines * BYTES_A_LINE };
}

/** The lines of one hunk, each with its `+`, `-` or space. */
function hunk(lines: string[]): { diff: string; linesAdded: number; linesRemoved: number } {
  const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  const [linesAdded, linesRemoved] = [count("+"), count("-")];
  const range = (length: number): string => `${Math.min(length, 1)},${length}`;
  const header = `@@ -${range(lines.length - linesAdded)} +${range(lines.length - linesRemoved)} @@`;
  return { diff: `${[header, ...lines].join("\n")}\n`, linesAdded, linesRemoved };
}

/** A few lines of a longer file that git tracks. */
export function edited(path: string, lines: string[], more: Partial<Change> = {}): Change {
  const changes = hunk(lines);
  const [before, after] = [file(40), file(40 + changes.linesAdded - changes.linesRemoved)];
  return { path, kind: "modified", git: "tracked", before, after, ...changes, ...more };
}

/** A person's only copy. */
export function deleted(path: string, lines: string[]): Change {
  const changes = hunk(lines.map((line) => `-${line}`));
  return { path, kind: "deleted", git: "untracked", before: file(lines.length), lostShare: 1, ...changes };
}

export function createdScript(path: string, lines: string[]): Change {
  return { path, kind: "created", after: file(lines.length, 0o755), ...hunk(lines.map((line) => `+${line}`)) };
}

/** The report of a command that is one program with its arguments. That program made every change. */
export function reportOf(task: string, command: string, changes: Change[]): Report {
  const args = command.split(" ");
  const silent = { bytes: 0, keptBytes: 0, sha256: "" };
  const running = (id: string, args: string[]): Report["processes"][number] => {
    return { id, pid: 2, executable: `/usr/bin/${baseName(args[0] ?? "")}`, args, isInstalled: true };
  };
  return {
    ...{ version: REPORT_VERSION, command, task, home: HOME, workspace: WORKSPACE, gitFolder: `${WORKSPACE}/.git` },
    ...{ cwd: WORKSPACE, finalCwd: WORKSPACE, ending: "exited", exitCode: 0, durationMs: 120 },
    ...{ stdout: silent, stderr: silent, masked: 0, relocations: [] },
    ...{ folds: [], secrets: [], git: [], network: [], environment: [], conflicts: [], notes: [], cuts: [], gaps: [] },
    processes: [running("p1", ["bash", "-c", command]), { ...running("p2", args), parent: "p1" }],
    files: changes.map((change, index) => ({
      ...change,
      id: `f${index + 1}`,
      path: `${WORKSPACE}/${change.path}`,
      area: "workspace",
      process: "p2",
    })),
  };
}
