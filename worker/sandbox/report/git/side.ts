import type { ObservedEntry, SnapshotView } from "../observation";

/** The file system on one side of the snapshot. */
export interface Side {
  entry(path: string): ObservedEntry | undefined;
  list(path: string): string[];
}

export function sidesOf(view: SnapshotView): { before: Side; after: Side } {
  return {
    before: { entry: (path) => view.before(path), list: (path) => view.listBefore(path) },
    after: { entry: (path) => view.after(path), list: (path) => view.listAfter(path) },
  };
}
