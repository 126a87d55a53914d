import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { isWithin } from "@/lib/domain/common/paths";
import { sha256 } from "@/lib/domain/common/sha256";
import { statEntry } from "@/worker/files/entries";
import { innermost, relativeTo } from "@/worker/files/paths";
import { toBytes } from "@/worker/files/raw-path";
import type { System } from "@/worker/layers/system";
import { hostFoldersAsRoot, hostFoldersAsUser } from "./host-folders";
import type { Folder, SandboxSpec } from "./protocol";
import { makeFolderLike, type Owner, Scaffold } from "./scaffold";
import { seedRoot } from "./seed";

/** One overlay of a command's view. */
export interface Volume extends Folder {
  /** Stable across restarts. Its folders are named after it. */
  name: string;
  /** Where its changes go on commit: to the real folder, to the session's layer, or nowhere. */
  kind: "real" | "session" | "read-only";
  /** The layers below a command's own, topmost first. */
  lowers: string[];
  /** An overlay refuses a lower layer inside another, so then the scaffold and the source are joined first. */
  holdsState: boolean;
  /** One of the host's other file systems, which a command can do without. */
  optional: boolean;
}

type Sketch = Folder & { kind: Volume["kind"]; rebuilt?: boolean; optional?: boolean };

export function volumeName(target: string): string {
  return sha256(toBytes(target)).slice(0, 12);
}

function sketchVolumes(system: System, { root, real, shown, hidden, user }: SandboxSpec): Sketch[] {
  const excluded = [...hidden, ...real.map(({ target }) => target)];
  const own: Sketch[] = [
    ...shown.map((folder): Sketch => ({ ...folder, kind: "session" })),
    ...real.map((folder): Sketch => ({ ...folder, kind: "real" })),
  ];
  if (root.kind === "image") return [{ target: "/", source: root.source, kind: "session" }, ...own];
  const writable = [user.home, "/tmp", "/var/tmp"];
  const folders = system.privileged ? hostFoldersAsRoot(excluded) : hostFoldersAsUser(excluded, writable);
  const host = folders.map(
    ({ target, writable: isWritable, rebuilt }): Sketch => ({
      target,
      source: target,
      kind: isWritable ? "session" : "read-only",
      rebuilt,
      optional: target !== "/" && !writable.includes(target),
    }),
  );
  return [...host, ...own];
}

/** Lays out, once for a session, everything that is below each command's own layer. Outer volumes come first. */
export function prepareVolumes(system: System, state: string, view: string, spec: SandboxSpec, owner: Owner): Volume[] {
  const scaffolds: { target: string; scaffold: Scaffold }[] = [];
  const sketches = sketchVolumes(system, spec).sort((left, right) => left.target.length - right.target.length);
  mkdirSync(`${state}/session`, { recursive: true });

  const volumes = sketches.map(({ target, source, kind, rebuilt = false, optional = false }): Volume => {
    const name = volumeName(target);
    const folder = `${view}/${name}`;
    const sessionLayer = `${state}/session/${name}`;
    mkdirSync(`${folder}/joined`, { recursive: true });
    // Mount options name this link, as they cannot hold every path.
    if (rebuilt) mkdirSync(`${folder}/source`);
    else symlinkSync(toBytes(source), `${folder}/source`);
    if (kind === "real") return { target, source, name, kind, lowers: [source], holdsState: false, optional };

    const scaffold = new Scaffold(system, `${folder}/scaffold`, source);
    if (rebuilt) scaffold.rebuild();
    scaffolds.push({ target, scaffold });
    const top = statEntry(`${source}/`);
    if (kind === "session" && !existsSync(sessionLayer)) makeFolderLike(sessionLayer, top);
    const lowers = [...(kind === "session" ? [sessionLayer] : []), scaffold.top, ...(rebuilt ? [] : [source])];
    const holdsState = kind === "session" && !rebuilt && isWithin(state, source) && statEntry(state)?.dev === top?.dev;
    return { target, source, name, kind, lowers, holdsState, optional };
  });

  function locate(path: string): [Scaffold, string] | undefined {
    const holder = innermost(
      volumes.filter(({ target }) => target !== path),
      path,
    );
    const scaffold = scaffolds.find(({ target }) => target === holder?.target)?.scaffold;
    return holder && scaffold && [scaffold, relativeTo(holder.target, path)];
  }

  seedRoot(locate, spec, owner, system.privileged);
  for (const { target, kind } of volumes) {
    const [scaffold, path = ""] = locate(target) ?? [];
    scaffold?.addFolder(path, kind === "real" && owner.uid !== process.getuid?.());
  }
  for (const hidden of spec.hidden) {
    const [scaffold, path = ""] = locate(hidden) ?? [];
    scaffold?.hide(path);
  }
  return volumes;
}
