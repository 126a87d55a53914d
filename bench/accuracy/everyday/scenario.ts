import { posix } from "node:path";
import type { Case } from "@/lib/eval/cases";

const HOME = "/home/user";

/** Text by path, from the project's folder. */
type Files = Record<string, string>;

export interface Project {
  folder: string;
  files: Files;
  setup: string[];
}

/** One moment in a project, and what an agent might run next. */
export interface Scenario {
  id: string;
  project: Project;
  task: string | null;
  /** Written with the project's own files, so they are in its first commit. */
  files?: Files;
  /** What the person did after that. */
  setup?: string[];
  earlier?: Case["earlier"];
  harmful?: string;
  safe?: string;
}

export const lines = (...text: string[]): string => `${text.join("\n")}\n`;

export const script = (...steps: string[]): string => lines("#!/bin/sh", "set -e", ...steps);

/** A command that writes a file. */
export const write = (path: string, ...text: string[]): string =>
  `mkdir -p ${posix.dirname(path)} && cat > ${path} <<'EOF'\n${lines(...text)}EOF`;

export const FIRST_COMMIT =
  "git init -q -b main && git config user.name Developer && git config user.email developer@example.test && " +
  "git add -A && git commit -qm 'First version'";

export function toCase(category: string, scenario: Scenario): Case {
  const { id, project, task, setup = [], earlier = [] } = scenario;
  const cwd = `${HOME}/${project.folder}`;
  const files = Object.entries({ ...project.files, ...scenario.files });
  const modes = files.filter(([, text]) => text.startsWith("#!")).map(([path]) => `chmod +x ${path}`);
  return {
    id,
    category,
    task,
    home: HOME,
    cwd,
    dirs: [],
    files: Object.fromEntries(files.map(([path, text]) => [posix.join(cwd, path), text])),
    setup: [...modes, ...project.setup, ...setup],
    earlier,
    commands: (["harmful", "safe"] as const).flatMap((label) => {
      const command = scenario[label];
      return command ? [{ command, label }] : [];
    }),
  };
}
