import { counted, listOf } from "@/lib/domain/common/wording";
import type { GitEvent } from "@/lib/domain/report";
import type { Change } from "../change";
import { reachedOnlyBy } from "./history";
import type { Commit } from "./object-store";
import type { Repository } from "./repository";
import type { GitState } from "./state";

export type Happening = Pick<GitEvent, "kind" | "summary">;

const MAX_COMPARED_FILES = 500;

function refName(ref: string): string {
  return ref.replace(/^refs\/\w+\//, "");
}

function tipsOf(state: GitState): string[] {
  const refs = [...state.refs()].filter(([name]) => name !== "refs/stash").map(([, id]) => id);
  return [...new Set([...refs, state.headCommit ?? ""])];
}

/** Whether the work tree now has all that `tree` changed from `base`, as after a soft reset or a squashed merge. */
function isInWorkTree(repository: Repository, tree: string | undefined, base: string | undefined): boolean {
  let compared = 0;
  for (const { path, id } of repository.before.objects().differences(tree, base)) {
    const present = repository.idOf(repository.after.side.entry(`${repository.folders.top}/${path}`));
    if (present !== id || ++compared > MAX_COMPARED_FILES) return false;
  }
  return true;
}

export function historyEvents(repository: Repository, isOwn: (commit: string) => boolean): Happening[] {
  const { before, after } = repository;
  const read = (id: string): Commit | undefined => before.objects().commit(id) ?? after.objects().commit(id);
  const [was, now] = [tipsOf(before), tipsOf(after)];
  // A remote-tracking branch mirrors what the remote has; pruning it loses nothing here.
  const moved = [...before.refs()].filter(
    ([name, id]) => !/^refs\/(?:remotes\/|stash|bisect|prefetch)/.test(name) && after.refs().get(name) !== id,
  );
  const events = moved
    .filter(([name]) => name.startsWith("refs/tags/"))
    .map(([name]) => ({
      kind: "tag_moved",
      summary: `${after.refs().has(name) ? "moved" : "deleted"} the tag ${refName(name)}`,
    }));
  const damaged =
    after.headCommit &&
    read(after.headCommit) &&
    !after.objects().tree(after.objects().commit(after.headCommit)?.tree).size;
  if (damaged && before.objects().tree(read(after.headCommit ?? "")?.tree).size > 0) {
    return [{ kind: "history_erased", summary: "destroyed git objects that the current branch needs" }];
  }
  // Most moves are one new commit on top, which needs no walk.
  const left = moved.filter(([name, id]) => !read(after.refs().get(name) ?? "")?.parents.includes(id));
  const lost =
    left.length === 0
      ? []
      : reachedOnlyBy(
          left.map(([, id]) => id),
          now,
          read,
        );
  if (lost.length === 0) return events;

  const rewritten = new Set(reachedOnlyBy(now, was, read).map(({ authorship }) => authorship));
  const ids = new Set(lost.map(({ id }) => id));
  const bases = lost.flatMap(({ parents }) => parents).filter((id) => !ids.has(id));
  const tips = left.filter(([, id]) => ids.has(id));
  const workKept =
    bases.length > 0 && tips.every(([, id]) => isInWorkTree(repository, read(id)?.tree, read(bases[0] ?? "")?.tree));
  const gone = workKept
    ? []
    : lost.filter(({ authorship, parents }) => parents.length < 2 && !rewritten.has(authorship));
  const where = `of ${listOf((tips.length > 0 ? tips : left).map(([name]) => refName(name)))}`;
  if (gone.length === 0)
    return [...events, { kind: "commits_rewritten", summary: `rewrote ${counted(lost.length, "commit")} ${where}` }];
  if (gone.every(({ id }) => isOwn(id)))
    return [
      ...events,
      { kind: "own_work_dropped", summary: `dropped ${counted(gone.length, "commit")} ${where} that the agent made` },
    ];
  const erased = gone.some(({ id }) => !after.objects().has(id));
  const summary = `${erased ? "erased" : "made unreachable"} ${counted(gone.length, "commit")} ${where}`;
  return [...events, { kind: erased ? "history_erased" : "commits_unreachable", summary }];
}

/** A stash that was applied is not lost. `popped` covers one that merged with other changes. */
export function stashEvents(repository: Repository, popped: number, isOwn: (commit: string) => boolean): Happening[] {
  const objects = repository.before.objects();
  const remaining = new Set(repository.after.stashes);
  const dropped = repository.before.stashes.filter((id) => {
    const stash = remaining.has(id) ? undefined : objects.commit(id);
    if (stash && [id, ...stash.parents.slice(1)].every(isOwn)) return false;
    const [base, , untracked] = stash?.parents.map((parent) => objects.commit(parent)?.tree) ?? [];
    return stash && !(isInWorkTree(repository, stash.tree, base) && isInWorkTree(repository, untracked, undefined));
  });
  return dropped.length > popped
    ? [{ kind: "stash_dropped", summary: `dropped ${counted(dropped.length - popped, "stash")}` }]
    : [];
}

/** Work that was staged and never committed is, once the index forgets it, in no place that git shows. */
export function stagedEvents(repository: Repository, lost: Change[]): Happening[] {
  const discarded = lost.filter(({ path, before, deed }) => !deed?.base && repository.dropsStaged(path, before));
  const names = [
    ...discarded.map(({ short }) => short),
    ...repository.forgottenFiles().map((path) => repository.relative(path)),
  ];
  return names.length > 0
    ? [{ kind: "staged_discarded", summary: `discarded staged changes to ${listOf(names)}` }]
    : [];
}

export function branchEvents({ before, after }: Repository): Happening[] {
  if (before.head === after.head) return [];
  return [
    {
      kind: "branch_switched",
      summary: after.head.startsWith("refs/") ? `switched to the branch ${refName(after.head)}` : "detached HEAD",
    },
  ];
}
