import { isWithin } from "@/lib/domain/common/paths";
import { sha256 } from "@/lib/domain/common/sha256";
import { toBytes } from "@/lib/entries/raw-path";
import type { Folder } from "@/worker/channel/messages";
import type { Sandbox } from "@/worker/sandbox/sandbox";
import { hostFoldersAsRoot, hostFoldersAsUser, ownFolderAbove } from "./host-folders";

export interface VolumeSketch extends Folder {
  /** Where its changes go on commit: to the real folder, which is the workspace or outside it, or to the session's layer. */
  kind: "workspace" | "outside" | "session" | "read-only";
  /** It has mounts below it, so it is rebuilt entry by entry. */
  rebuilt?: boolean;
  /** One of the host's other file systems, which a command can do without. */
  optional?: boolean;
}

/** One overlay of a command's view. */
export interface Volume extends VolumeSketch {
  /** Stable across restarts. Its folders are named after it. */
  name: string;
  /** The layers below a command's own, topmost first. */
  lowers: string[];
  hasScaffold: boolean;
  /** An overlay refuses a lower layer inside another, so then the scaffold and the source are joined first. */
  holdsState: boolean;
  /** Files of a rebuilt folder that are too large to copy, and are shown read-only. */
  boundFiles: string[];
}

export function volumeName(target: string): string {
  return sha256(toBytes(target)).slice(0, 12);
}

export function isReal({ kind }: VolumeSketch): boolean {
  return kind === "workspace" || kind === "outside";
}

function rootVolumes({ system: { privileged }, spec, state }: Sandbox, hidden: string[]): VolumeSketch[] {
  const { root, real, user, disposable } = spec;
  if (root.kind === "image") return [{ target: "/", source: root.source, kind: "session" }];
  const excluded = [...hidden, ...real.map(({ target }) => target)];
  const usual = [user.home, "/tmp", "/var/tmp"];
  const neighbourhood = privileged || isWithin(spec.workspace, user.home) ? [] : ownFolderAbove(spec.workspace, usual);
  const folders = privileged
    ? hostFoldersAsRoot(excluded)
    : hostFoldersAsUser(excluded, [...usual, ...neighbourhood], state);
  return folders.map(({ target, writable, rebuilt }) => ({
    target,
    source: target,
    kind: !writable ? "read-only" : disposable ? "session" : "outside",
    rebuilt,
    optional: target !== "/" && !usual.includes(target),
  }));
}

/** Outer volumes come first. */
export function sketchVolumes(sandbox: Sandbox, hidden: string[]): VolumeSketch[] {
  const { spec } = sandbox;
  return [
    ...rootVolumes(sandbox, hidden),
    ...spec.shown.map((folder): VolumeSketch => ({ ...folder, kind: "outside" })),
    ...spec.real.map((folder): VolumeSketch => ({ ...folder, kind: "workspace" })),
  ].sort((left, right) => left.target.length - right.target.length);
}
