import { existsSync, mkdirSync, mkdtempSync, symlinkSync } from "node:fs";
import { isWithin } from "@/lib/domain/common/paths";
import { statEntry } from "@/lib/entries/entries";
import { readMounts } from "@/lib/entries/mount-table";
import { below, innermost, relativeTo } from "@/lib/entries/paths";
import { toBytes } from "@/lib/entries/raw-path";
import type { Sandbox } from "@/worker/sandbox/sandbox";
import { allNamesOf } from "./aliases";
import { makeFolderLike, Scaffold } from "./scaffold";
import { seedRoot } from "./seed";
import { sketchVolumes, type Volume, type VolumeSketch, volumeName } from "./volumes";

interface Survey {
  sketches: VolumeSketch[];
  hidden: string[];
  protectedPaths: string[];
}

function survey(sandbox: Sandbox): Survey {
  const { spec } = sandbox;
  const mounts = spec.seesMachine ? readMounts() : [];
  const resolve = (paths: string[]): string[] => (spec.seesMachine ? allNamesOf(paths, mounts) : paths);
  const hidden = resolve(spec.hidden);
  return {
    sketches: sketchVolumes(sandbox, hidden),
    hidden,
    protectedPaths: resolve(spec.protectedPaths),
  };
}

/** Everything that is below each command's own layer. It is made anew when the machine has moved on. */
export class Layout {
  /** In memory: the scaffolds and the mount points. */
  readonly view: string;
  readonly volumes: Volume[];
  readonly hidden: string[];
  readonly protectedPaths: string[];
  private readonly scaffolds: { target: string; scaffold: Scaffold }[] = [];
  private readonly surveyed: string;

  constructor(private readonly sandbox: Sandbox) {
    const { system, spec, owner } = sandbox;
    const found = survey(sandbox);
    this.surveyed = JSON.stringify(found);
    this.hidden = found.hidden;
    this.protectedPaths = [...new Set([...spec.protectedPaths, ...found.protectedPaths])];
    this.view = mkdtempSync(`${system.folder}/view-`);
    mkdirSync(`${this.view}/root`);
    this.volumes = found.sketches.map((sketch) => this.prepare(sketch));

    seedRoot((path) => this.locate(path), spec, owner, system.privileged, sandbox.trust);
    for (const { target, kind } of this.volumes) {
      const [scaffold, path = ""] = this.locate(target) ?? [];
      scaffold?.addFolder(path, kind === "workspace" && owner.uid !== process.getuid?.());
    }
    for (const hidden of this.hidden) {
      const [scaffold, path = ""] = this.locate(hidden) ?? [];
      scaffold?.hide(path);
    }
  }

  isCurrent(): boolean {
    const unchanged = this.scaffolds.every(({ scaffold }) => scaffold.isCurrent());
    return unchanged && JSON.stringify(survey(this.sandbox)) === this.surveyed;
  }

  /** Files that the sandbox has its own version of. */
  providedFiles(): string[] {
    return this.scaffolds.flatMap(({ target, scaffold }) => scaffold.providedFiles.map((path) => below(target, path)));
  }

  /** Folders that are not the machine's. */
  providedFolders(): string[] {
    return this.scaffolds.flatMap(({ target, scaffold }) =>
      scaffold.providedFolders.map((path) => below(target, path)),
    );
  }

  private prepare(sketch: VolumeSketch): Volume {
    const { system, state } = this.sandbox;
    const { target, source, kind, rebuilt } = sketch;
    const name = volumeName(target);
    const folder = `${this.view}/${name}`;
    mkdirSync(`${folder}/joined`, { recursive: true });
    // Mount options name this link, as they cannot hold every path.
    if (rebuilt) mkdirSync(`${folder}/source`);
    else symlinkSync(toBytes(source), `${folder}/source`);
    if (kind === "workspace" && !this.hidden.some((path) => path !== target && isWithin(path, target))) {
      return { ...sketch, name, lowers: [source], hasScaffold: false, holdsState: false, boundFiles: [] };
    }

    const scaffold = new Scaffold(system, `${folder}/scaffold`, source);
    const isHidden = (entry: string): boolean => this.hidden.includes(below(target, entry));
    const boundFiles = rebuilt ? scaffold.rebuild(isHidden) : [];
    this.scaffolds.push({ target, scaffold });
    const top = statEntry(`${source}/`);
    const sessionLayer = `${state}/session/${name}`;
    if (kind === "session" && !existsSync(sessionLayer)) {
      mkdirSync(`${state}/session`, { recursive: true });
      makeFolderLike(sessionLayer, top);
    }
    const lowers = [...(kind === "session" ? [sessionLayer] : []), scaffold.top, ...(rebuilt ? [] : [source])];
    const holdsState =
      kind !== "read-only" && !rebuilt && isWithin(state, source) && statEntry(state)?.dev === top?.dev;
    return { ...sketch, name, lowers, hasScaffold: true, holdsState, boundFiles };
  }

  private locate(path: string): [Scaffold, string] | undefined {
    const holder = innermost(
      this.volumes.filter(({ target }) => target !== path),
      path,
    );
    const scaffold = this.scaffolds.find(({ target }) => target === holder?.target)?.scaffold;
    return holder && scaffold && [scaffold, relativeTo(holder.target, path)];
  }
}
