import { isWithin, parentOf, pathIn } from "../common/paths";
import { appraise } from "../evidence/appraise";
import type { Policy } from "../policy";
import type { Report } from "../report";
import { fixedFolder, parsePattern } from "./path-patterns";
import type { Clone, Link, Places } from "./places";
import { isRepository } from "./remotes";

export interface ScopedPolicy {
  /** 0 is the built-in default. */
  version: number;
  /** The folder that it covers, with all below it, or a repository's name. Empty for the default policy. */
  workspace: string;
  policy: Policy;
}

/** The default policy, then each folder's and repository's own. */
export type ActivePolicies = readonly [ScopedPolicy, ...ScopedPolicy[]];

/** The paths that a worker is asked to resolve, since they may lead through links on its machine. */
export function pathsNamedBy(active: ActivePolicies): string[] {
  const named = active.flatMap(({ workspace, policy }) => {
    const patterns = [...policy.protectedPaths, ...policy.rules.flatMap(({ paths }) => paths)];
    return [isRepository(workspace) ? "" : workspace, ...patterns.map((text) => fixedFolder(parsePattern(text)) ?? "")];
  });
  return [...new Set(named)].filter(Boolean);
}

/** Of the policies for a repository or for its owner, the one that names it most narrowly. */
export function nearestTo<Scoped extends { workspace: string }>(
  policies: readonly Scoped[],
  name: string,
): Scoped | undefined {
  return policies
    .filter(({ workspace }) => isRepository(workspace) && isWithin(name, workspace))
    .sort((a, b) => b.workspace.length - a.workspace.length)[0];
}

/** Where the policies lie on one machine. */
export class Coverage {
  private readonly byFolder = new Map<string, ScopedPolicy[]>();
  private readonly byClone = new Map<string, { policies: ScopedPolicy[]; replacesDefault: boolean }>();
  private readonly links: Link[];

  constructor(
    private readonly active: ActivePolicies,
    { links = [], clones = [] }: { links?: Link[]; clones?: Clone[] } = {},
  ) {
    this.links = links;
    const written = active
      .slice(1)
      .filter(({ workspace }) => !isRepository(workspace))
      .map((scoped) => ({ scoped, folder: scoped.workspace }));
    const real = written.flatMap(({ scoped }) =>
      this.foldersOf(scoped)
        .slice(1)
        .map((folder) => ({ scoped, folder })),
    );
    for (const { scoped, folder } of [...written, ...real]) {
      this.byFolder.set(folder, [...(this.byFolder.get(folder) ?? []), scoped]);
    }
    const policiesOf = (names: string[]): ScopedPolicy[] => names.flatMap((name) => nearestTo(active, name) ?? []);
    for (const { top, first, others } of clones) {
      const policies = policiesOf([...first, ...others]);
      if (policies.length > 0) this.byClone.set(top, { policies, replacesDefault: policiesOf(first).length > 0 });
    }
  }

  /** Those that policies name. */
  get folders(): string[] {
    return [...this.byFolder.keys()];
  }

  /** A folder as it is written, and where that leads; or a repository's clones. */
  foldersOf({ workspace }: ScopedPolicy): string[] {
    if (isRepository(workspace)) {
      return [...this.byClone].flatMap(([top, { policies }]) =>
        policies.some((scoped) => scoped.workspace === workspace) ? top : [],
      );
    }
    return workspace === ""
      ? []
      : [workspace, ...this.links.filter(({ path }) => path === workspace).map(({ real }) => real)];
  }

  /**
   * The nearest folder's policy, else the default, and then those of the clones on the way there. Anyone can write a
   * remote, so a clone's policy never takes the place of a folder's or of another clone's. It takes the default's only
   * for a remote that no command can have added. `path` may also be a repository's name.
   */
  at(path: string): ActivePolicies {
    if (isRepository(path)) return [nearestTo(this.active, path) ?? this.active[0]];
    const found: ScopedPolicy[] = [];
    let needsDefault = true;
    for (let folder = path; folder.length > 1; folder = parentOf(folder)) {
      const [clone, own] = [this.byClone.get(folder), this.byFolder.get(folder)];
      found.unshift(...(own ?? []), ...(clone?.policies ?? []));
      if (own || clone?.replacesDefault) needsDefault = false;
      if (own) break;
    }
    if (needsDefault) found.unshift(this.active[0]);
    const [first = this.active[0], ...others] = new Set(found);
    return [first, ...others];
  }

  inside(folder: string): ScopedPolicy[] {
    return [
      ...[...this.byFolder].flatMap(([own, policies]) => (isWithin(own, folder) ? policies : [])),
      ...[...this.byClone].flatMap(([top, { policies }]) => (isWithin(top, folder) ? policies : [])),
    ];
  }
}

/** A worker that does not name a command's clones leaves every repository's policy out. */
export function hidesClones(places: Places | undefined, active: ActivePolicies): boolean {
  return places?.clones === undefined && active.some(({ workspace }) => isRepository(workspace));
}

/** A link at or above a policy's folder would carry that policy to wherever it points. */
export function redirectedFolder(
  report: Report,
  places: Places | undefined,
  active: ActivePolicies,
): string | undefined {
  const { folders } = new Coverage(active, places);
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
