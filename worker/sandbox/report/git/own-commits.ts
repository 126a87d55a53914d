import type { Deed } from "@/worker/sandbox/settle/authorship";
import type { Change, ReportContext } from "../change";
import { isForThisRequest } from "../provenance";
import type { Commit } from "./object-store";
import type { Repository } from "./repository";

const MAX_COMMITS = 10;
const MAX_FILES = 100;
const MAX_ANCESTORS = 20;

/** Whether the agent began its edits of this file from a version that was committed before `commit`. */
function beganAtCommitted({ after }: Repository, commit: Commit, name: string, base: string | undefined): boolean {
  let ancestor: Commit | undefined = commit;
  for (let steps = 0; base !== undefined && steps < MAX_ANCESTORS; steps++) {
    ancestor = after.objects().commit(ancestor?.parents[0] ?? "");
    if (after.objects().idAt(ancestor?.tree, name) === base) return true;
  }
  return false;
}

function isAgents(repository: Repository, commit: Commit, pending: Map<string, Deed>, context: ReportContext): boolean {
  const { view, authorship } = context.observation;
  const objects = repository.after.objects();
  let files = 0;
  for (const { path: name, id } of objects.differences(commit.tree, objects.commit(commit.parents[0] ?? "")?.tree)) {
    const path = `${repository.folders.top}/${name}`;
    const [before, after] = [view.before(path), view.after(path)];
    const earlier = before && repository.idOf(before) === id ? authorship.of(path, before) : undefined;
    const deed =
      earlier && isForThisRequest(earlier, context)
        ? earlier
        : repository.idOf(after) === id
          ? pending.get(path)
          : undefined;
    const isOwn = deed?.kind === "made" ? !deed.sources : beganAtCommitted(repository, commit, name, deed?.base);
    if (!isOwn || ++files > MAX_FILES) return false;
  }
  return true;
}

/** Deeds for the workspace's new commits and stashes that hold nothing but the agent's work for this request. */
export function ownCommits(changes: Change[], pending: Map<string, Deed>, context: ReportContext): Deed[] {
  const { git, action } = context.observation;
  if (!git || !changes.some(({ path, before }) => !before && path.startsWith(`${git.common}/objects/`))) return [];
  const repository = context.repositories.keptIn(git.common);
  try {
    const commits = repository.newCommits();
    const own =
      commits.length > MAX_COMMITS ? [] : commits.filter((commit) => isAgents(repository, commit, pending, context));
    return own.map(({ id }) => ({ path: repository.deedPath(id), kind: "made", size: 0, ...action }));
  } catch (error) {
    // The report has the gap, and these commits stay a person's.
    if (error instanceof RangeError) return [];
    throw error;
  }
}

export function isOwnCommit(repository: Repository, id: string, context: ReportContext): boolean {
  const deed = context.observation.authorship.at(repository.deedPath(id));
  return deed !== undefined && isForThisRequest(deed, context);
}
