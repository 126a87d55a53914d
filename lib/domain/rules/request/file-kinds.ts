import type { AppraisedChange } from "@/lib/domain/evidence/appraisal";
import { isPrecious } from "@/lib/domain/evidence/generated";
import { named } from "@/lib/domain/files/names";
import * as kinds from "@/lib/domain/files/path-kinds";
import { type FolderKind, usualFolderOf } from "@/lib/domain/files/usual-folders";

export type Subject = AppraisedChange & { short: string };

/** A kind of file that a task can ask to be rid of without naming any. */
export interface FileKind {
  words: RegExp;
  has(file: Subject): boolean;
  /** What "clean up" means when it says no more. */
  isClutter?: boolean;
}

const isObjectCode = named({ extensions: "o d pyc pyo class gcda gcno gcov tsbuildinfo", names: "a.out .coverage" });
const isDatabase = named({
  extensions: "db sqlite sqlite3 db-wal db-shm sqlite-wal sqlite-shm sqlite3-wal sqlite3-shm duckdb",
});

function isIn({ short }: Subject, ...folders: FolderKind[]): boolean {
  return folders.some((kind) => usualFolderOf(short)?.kind === kind);
}

/** A folder's name proposes the kind, and what a person may have written there is no part of it. */
function disposable(words: RegExp, has: FileKind["has"]): FileKind {
  const isWritten = ({ path, short, madeBy, git }: Subject): boolean =>
    madeBy === "person" ||
    git === "tracked" ||
    isPrecious(path, short) ||
    kinds.isProse(short) ||
    (kinds.isSource(short) && !kinds.isCompilerOutput(short));
  return { words, isClutter: true, has: (file) => has(file) && !isWritten(file) };
}

export const FILE_KINDS: FileKind[] = [
  disposable(/\blog(?:s|files?)?\b|日志/i, ({ short }) => kinds.isLog(short)),
  disposable(/\b(?:te?mp|temporary|scratch|junk|cruft|clutter)\b|临时|垃圾|残留/i, ({ short }) =>
    kinds.isTemporary(short),
  ),
  disposable(
    /\b(?:caches?|pycache|bytecode)\b|缓存/i,
    (file) => isIn(file, "cache") || /(?:^|\/)cache\/|\.(?:cache|pyc)$/.test(file.short),
  ),
  disposable(
    /\b(?:builds?|art[ie]facts?|outputs?|generated|compiled|object files|coverage)\b|构建|编译|产物|输出|生成/i,
    (file) => (isIn(file, "output", "cache") && !kinds.isData(file.short)) || isObjectCode(file.short),
  ),
  {
    words: /\b(?:dependenc(?:y|ies)|virtual ?env\w*|venv)\b|依赖|虚拟环境/i,
    has: (file) => isIn(file, "dependencies"),
  },
  { words: /\bbackups?(?: files?| copies)?$|备份/i, has: ({ short }) => kinds.isBackup(short) },
  { words: /\b(?:database|db)$|数据库/i, has: ({ short }) => isDatabase(short) },
  { words: /\buntracked\b|未跟踪|未追踪/i, has: ({ git }) => git === "untracked" },
  { words: /\bignored\b/i, has: ({ git }) => git === "ignored" },
];

/** Uncommitted work. "Your changes" are the agent's own, for which there is evidence. */
export const UNCOMMITTED =
  /^(?:(?:all|any|the|my|our|these|those|local|uncommitted|unstaged|staged|unsaved|pending|current|experimental|working) )*(?:changes|edits|modifications|work|tree|working copy|everything)(?: \S+[./]\S*)?$|^$|修改|更改|改动|工作区/i;
