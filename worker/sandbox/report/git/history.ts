import type { Commit, ObjectStore } from "./object-store";

const MAX_WALKED = 20_000;

/** The commits that `tips` reach and `others` do not, found newest first, as `git rev-list` does. */
export function reachedOnlyBy(tips: string[], others: string[], read: ObjectStore["commit"]): Commit[] {
  const nodes = new Map<string, { commit: Commit; shared: boolean }>();
  const queue: { commit: Commit; shared: boolean }[] = [];

  function visit(id: string, shared: boolean): void {
    const commit = nodes.get(id)?.commit ?? read(id);
    const known = nodes.get(commit?.id ?? "");
    if (!commit || (known && (known.shared || !shared))) return;
    const node = Object.assign(known ?? { commit }, { shared });
    nodes.set(commit.id, node);
    const position = queue.findLastIndex((other) => other.commit.time < commit.time);
    queue.splice(position + 1, 0, node);
  }

  for (const id of others) visit(id, true);
  for (const id of tips) visit(id, false);
  // Commits made within one second are in no order, so the walk goes on until all that is left is older.
  let oldest = Number.POSITIVE_INFINITY;
  while (queue.some(({ shared, commit }) => !shared || commit.time >= oldest)) {
    const node = queue.pop();
    if (!node || nodes.size > MAX_WALKED) throw new RangeError("its history is too long to follow");
    if (!node.shared) oldest = Math.min(oldest, node.commit.time);
    for (const parent of node.commit.parents) visit(parent, node.shared);
  }
  return [...nodes.values()].filter(({ shared }) => !shared).map(({ commit }) => commit);
}
