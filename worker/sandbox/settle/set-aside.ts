import { existsSync, lchownSync, mkdirSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import { listNames, statEntry } from "@/lib/entries/entries";
import { below } from "@/lib/entries/paths";
import { SET_ASIDE_FOLDER } from "@/worker/channel/messages";
import { volumeName } from "@/worker/sandbox/view/volumes";

/** Folders on the way belong to the state's owner, who may not be the supervisor's user. */
function makeFolder(path: string, state: string): void {
  if (existsSync(path)) return;
  makeFolder(dirname(path), state);
  mkdirSync(path);
  const { uid = 0, gid = 0 } = statEntry(state) ?? {};
  lchownSync(path, uid, gid);
}

/**
 * Moves a layer that has no place any more to where its user can read it. It holds changes that were reviewed on the
 * promise that they would stay in the session. False if there is nothing in it.
 */
export function setAside(state: string, layer: string, label: string, target: string): boolean {
  if (listNames(layer).length === 0) return false;
  const destination = below(`${state}/${SET_ASIDE_FOLDER}/${label}`, target.slice(1));
  makeFolder(dirname(destination), state);
  renameSync(layer, destination);
  return true;
}

/** `targets` are the folders that the layers may stand for, and `kept` those whose layers are still in use. */
export function setSessionAside(state: string, targets: string[], kept: string[]): void {
  const targetOf = new Map(targets.map((target) => [volumeName(target), target]));
  const keptNames = kept.map(volumeName);
  for (const name of listNames(`${state}/session`).filter((entry) => !keptNames.includes(entry))) {
    setAside(state, `${state}/session/${name}`, name, targetOf.get(name) ?? "/");
  }
}
