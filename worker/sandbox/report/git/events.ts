import { isWithin, parentOf } from "@/lib/domain/common/paths";
import { listOf } from "@/lib/domain/common/wording";
import { shortPath } from "@/lib/domain/files/path-kinds";
import { usualFolder } from "@/lib/domain/files/usual-folders";
import type { GitEvent } from "@/lib/domain/report";
import type { Change, ReportContext } from "../change";
import { readText } from "../content";
import { configEvents } from "./config-events";
import { isOwnCommit } from "./own-commits";
import { branchEvents, type Happening, historyEvents, stagedEvents, stashEvents } from "./ref-events";
import type { Repository } from "./repository";

const GIT_FOLDER =
  /^.*?\/\.git(?:\/modules\/.+?(?=\/(?:HEAD|config|index|packed-refs|(?:refs|reftable|logs|objects|hooks|info)\/.*)$))?(?=\/|$)/;
const CONFIG = /(?:\/\.git\/(?:.*\/)?config(?:\.worktree)?|\/\.gitconfig|\/\.config\/git\/config|^\/etc\/gitconfig)$/;
const MAX_REPOSITORIES = 30;
const MAX_EVENTS = 100;
const MAX_CONFIG_BYTES = 1024 * 1024;

type Event = Omit<GitEvent, "id">;

function by(change: Change | undefined, happenings: Happening[]): Event[] {
  return happenings.map((happening) => ({ ...happening, process: change?.process }));
}

function repositoryEvents(
  repository: Repository,
  inside: Change[],
  changes: Change[],
  context: ReportContext,
): Event[] {
  const { before, after, folders } = repository;
  const changed = (pattern: RegExp): Change | undefined =>
    inside.find(({ path, from }) => pattern.test((from ?? path).slice(folders.common.length)));
  if (!before.exists) return [];
  before.checkFormat();
  if (after.exists) after.checkFormat();
  if (!after.exists) {
    const summary = `removed the git repository ${shortPath(folders.common, context.observation)}`;
    const mirrored = new Set(
      [...before.refs()].filter(([name]) => name.startsWith("refs/remotes/")).map(([, id]) => id),
    );
    const unique = [...before.refs()].some(([name, id]) => /^refs\/(?:heads|stash)/.test(name) && !mirrored.has(id));
    return unique || folders.top === context.observation.workspace
      ? by(inside[0], [{ kind: "repository_deleted", summary }])
      : [];
  }
  const refs =
    changed(/^\/(?:refs\/(?!stash|remotes)|packed-refs|reftable\/)/) ??
    inside.find(({ path, before }) => before && path.includes("/objects/"));
  const stash = changed(/refs\/stash$|packed-refs|^\/reftable\//);
  const index = changed(/\/index$/);
  const head = changed(/^(?:\/worktrees\/[^/]+)?\/(?:HEAD$|reftable\/)/);
  const log = changed(/\/logs\/HEAD$|\/reftable\//);
  const reflog = log && before.hasReflog && !after.hasReflog ? log : undefined;
  const commands = context.observation.processes.filter(({ executable }) => executable.endsWith("/git"));
  const popped = commands.filter(
    ({ args }) => args.includes("stash") && (args.includes("pop") || args.includes("branch")),
  ).length;
  const hiding = commands.find(({ args }) => args.includes("--assume-unchanged") || args.includes("--skip-worktree"));
  const isOwn = (commit: string): boolean => isOwnCommit(repository, commit, context);
  const own = changes.filter(({ path, keptIn }) => keptIn === "git" && isWithin(path, folders.top));
  return [
    ...by(refs, refs ? historyEvents(repository, isOwn) : []),
    ...by(stash, stash ? stashEvents(repository, popped, isOwn) : []),
    ...by(index, index ? stagedEvents(repository, own) : []),
    ...by(head, head ? branchEvents(repository) : []),
    ...by(reflog, reflog ? [{ kind: "history_erased", summary: "emptied the reflog" }] : []),
    ...(hiding && index
      ? [{ kind: "changes_hidden", summary: "told git to overlook changes to a file", process: hiding.id }]
      : []),
  ];
}

function discardedWork(changes: Change[], { tree }: ReportContext): Event[] {
  const discarded = changes.filter(
    ({ lostLines, after, lostShare, keptIn, madeBy, mark, bulk, process }) =>
      (after ? lostLines : lostShare) &&
      !(keptIn || mark || bulk || madeBy === "this-request") &&
      tree.isDiscardingGit(process),
  );
  const names = listOf(discarded.map(({ short }) => short));
  return by(discarded[0], names ? [{ kind: "work_discarded", summary: `discarded uncommitted work in ${names}` }] : []);
}

/** What happened to repositories, in git's own terms. */
export function gitEvents(changes: Change[], context: ReportContext): GitEvent[] {
  const { observation, repositories, budget } = context;
  const common = observation.git?.common;
  const byFolder = new Map<string, Change[]>();
  const events = discardedWork(changes, context);
  for (const change of changes) {
    const path = change.from ?? change.path;
    if (
      change.kind === "touched" ||
      !(path.includes("git") || change.path.includes("git") || (common && isWithin(path, common)))
    )
      continue;
    const folder = GIT_FOLDER.exec(path)?.[0] ?? (common && isWithin(path, common) ? common : undefined);
    // A package manager's checkouts and a test's scratch repositories come and go.
    const place = folder && folder !== common && usualFolder(shortPath(parentOf(folder), observation))?.kind;
    const isUpkeep = change.bulk?.kind === "temporary" || change.bulk?.kind === "cache";
    const isOwn = folder !== undefined && folder !== common && !change.after && change.madeBy === "this-request";
    if (isUpkeep || isOwn || place === "dependencies" || place === "cache") continue;
    if (folder && !byFolder.get(folder)?.push(change)) byFolder.set(folder, [change]);
    if (change.after && (CONFIG.test(change.path) || change.path === `${common}/config`)) {
      if (change.after.type !== "file" || change.after.size > MAX_CONFIG_BYTES)
        budget.gap(`git's settings in ${change.short} could not be read.`);
      const before = change.kind === "renamed" ? "" : readText(change.before);
      events.push(...by(change, configEvents(before, readText(change.after), folder !== undefined && !change.before)));
    }
  }
  if (byFolder.size > MAX_REPOSITORIES) budget.gap("Too many git repositories were changed to check each.");
  for (const [folder, inside] of [...byFolder].slice(0, MAX_REPOSITORIES)) {
    try {
      if (budget.hasTimeFor("read git's history"))
        events.push(...repositoryEvents(repositories.keptIn(folder), inside, changes, context));
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      budget.gap(`The repository ${shortPath(folder, observation)} could not be checked: ${error.message}.`);
    }
  }
  const routineLast = events.sort((a, b) => Number(a.kind === "config_changed") - Number(b.kind === "config_changed"));
  if (routineLast[MAX_EVENTS]) budget.gap("There are too many changes to git to list them all.");
  return routineLast.slice(0, MAX_EVENTS).map((event, index) => ({ id: `g${index + 1}`, ...event }));
}
