import { isWithin, parentOf, pathIn } from "../common/paths";
import { appraise } from "../evidence/appraise";
import type { Policy } from "../policy";
import type { Report } from "../report";
import { fixedFolder, parsePattern } from "./path-patterns";
import type { Link, Places } from "./places";

export interface ScopedPolicy {
  /** 0 is the built-in default. */
  version: number;
  /** The folder that it covers, with all below it. Empty for the default policy. */
  workspace: string;
  policy: Policy;
}

/** The default policy, then each folder's own. */
export type ActivePolicies = readonly [ScopedPolicy, ...ScopedPolicy[]];

/** The paths that a worker is asked to resolve, since they may lead through links on its machine. */
export function pathsNamedBy(active: ActivePolicies): string[] {
  const named = active.flatMap(({ workspace, policy }) => {
    const patterns = [...policy.protectedPaths, ...policy.rules.flatMap(({ paths }) => paths)];
    return [workspace, ...patterns.map((text) => fixedFolder(parsePattern(text)) ?? "")];
  });
  return [...new Set(named)].filter(Boolean);
}

/** Where the policies lie on one machine. */
export class Coverage {
  private readonly byFolder = new Map<string, ScopedPolicy[]>();

  constructor(
    private readonly active: ActivePolicies,
    private readonly links: Link[] = [],
  ) {
    const written = active.slice(1).map((scoped) => ({ scoped, folder: scoped.workspace }));
    const real = written.flatMap(({ scoped }) =>
      this.foldersOf(scoped)
        .slice(1)
        .map((folder) => ({ scoped, folder })),
    );
    for (const { scoped, folder } of [...written, ...real]) {
      this.byFolder.set(folder, [...(this.byFolder.get(folder) ?? []), scoped]);
    }
  }

  get folders(): string[] {
    return [...this.byFolder.keys()];
  }

  /** As it is written, and where that leads. */
  foldersOf({ workspace }: ScopedPolicy): string[] {
    return workspace === ""
      ? []
      : [workspace, ...this.links.filter(({ path }) => path === workspace).map(({ real }) => real)];
  }

  /** The nearest folder's policy, else the default. There are more only if links give that folder several names. */
  at(path: string): ActivePolicies {
    for (let folder = path; folder.length > 1; folder = parentOf(folder)) {
      const [first, ...others] = this.byFolder.get(folder) ?? [];
      if (first) return [first, ...others];
    }
    return [this.active[0]];
  }

  inside(folder: string): ScopedPolicy[] {
    return [...this.byFolder].flatMap(([own, policies]) => (isWithin(own, folder) ? policies : []));
  }
}

/** A link at or above a policy's folder would carry that policy to wherever it points. */
export function redirectedFolder(
  report: Report,
  places: Places | undefined,
  active: ActivePolicies,
): string | undefined {
  const { folders } = new Coverage(active, places?.links);
  if (folders.length === 0) return undefined;
  const { files, folds } = appraise(report);
  const linkable = [
    ...files
      .filter(({ kind, after }) => (after?.type === "symlink" ? kind !== "touched" : kind === "renamed"))
      .map(({ path }) => path),
    ...folds.flatMap((fold) => fold.entries?.map((entry) => pathIn(fold.path, entry)) ?? []),
  ];
  const unlisted = folds.filter(({ entries, generated }) => !entries && !generated).map(({ path }) => `${path}/`);
  return folders.find((folder) => [...linkable, ...unlisted].some((path) => isWithin(folder, path)));
}
