import { lstatSync, mkdtempSync, readFileSync, readlinkSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { sha256 } from "@/lib/domain/common/sha256";
import type { Edit, Errand, Rewind } from "@/lib/domain/tool-call";
import { isAbsence } from "@/lib/entries/entries";
import { identityOf, Refusal, type Workspace } from "@/worker/host/workspace";
import type { Store } from "./store";

const MAX_LINK_HOPS = 40;

/** Where a write to this path lands, though the file or its folders may not be there yet. */
export function realPlace(path: string, hops = 0): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (!isAbsence(error) || hops > MAX_LINK_HOPS)
      throw new Refusal(`${path} cannot be reached: ${(error as Error).message}`);
  }
  const place = join(realPlace(dirname(path), hops), basename(path));
  const isLink = statOrNothing(place)?.isSymbolicLink();
  return isLink ? realPlace(resolve(dirname(place), readlinkSync(place)), hops + 1) : place;
}

function statOrNothing(path: string): ReturnType<typeof lstatSync> {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

function placeEdit(edit: Edit): Edit {
  const changes = edit.changes.map((change) => {
    const { kind, path: named } = change;
    const path = kind === "write" ? realPlace(named) : join(realPlace(dirname(named)), basename(named));
    const stats = statOrNothing(path);
    if (stats && !stats.isFile() && !stats.isSymbolicLink())
      throw new Refusal(`${named} is not a file, so nothing was changed.`);
    if (stats?.isSymbolicLink()) return { ...change, path, before: sha256(readlinkSync(path)) };
    if (change.before !== undefined || edit.appliedBy === "caper") return { ...change, path };
    return { ...change, path, before: stats ? sha256(readFileSync(path)) : null };
  });
  const paths = changes.map(({ path }) => path);
  const twice = paths.find((path, index) => paths.indexOf(path) !== index);
  if (twice) throw new Refusal(`Two of the edit's paths lead to ${twice}, so nothing was changed.`);
  return { ...edit, changes };
}

function placeRewind(rewind: Rewind, key: string, store: Store): Rewind {
  const notes = [...rewind.notes];
  const workspaceOf = (sandbox: string): string | undefined => store.sandbox(sandbox)?.workspace.path;
  const commands = rewind.commands.flatMap(({ id, label }) => {
    const record = store.committed(id);
    if (record?.bytes === 0 || (!record && store.pendingKey(id))) return [];
    if (!record || record.key === key) return { id, label };
    if (workspaceOf(record.key) === workspaceOf(key)) return { id, label, state: store.stateOf(record.key) };
    notes.push(`${label} ran in ${workspaceOf(record.key)}, which needs a rewind of its own.`);
    return [];
  });
  return { ...rewind, commands, notes };
}

let emptyFolder: string | undefined;

/** An agent may be started where no command could run, as in the home folder, and its tools must still work. */
export function workspaceOfErrand(
  { effect }: Errand,
  cwd: string,
  resolveAt: (folder: string) => Workspace,
): Workspace {
  try {
    return resolveAt(cwd);
  } catch (error) {
    if (!(error instanceof Refusal) || effect.kind === "rewind") throw error;
  }
  if (effect.kind === "edit") {
    let folder = dirname(realPlace(effect.changes[0]?.path ?? "/"));
    while (!identityOf(folder) && folder !== "/") folder = dirname(folder);
    return resolveAt(folder);
  }
  if (!emptyFolder || !identityOf(emptyFolder)) {
    const made = realpathSync.native(mkdtempSync(join(tmpdir(), "caper-no-project-")));
    process.once("exit", () => rmSync(made, { recursive: true, force: true }));
    emptyFolder = made;
  }
  return { path: emptyFolder, identity: identityOf(emptyFolder) ?? "", folders: [emptyFolder] };
}

/** Fits an errand to this machine, and to the sandbox that has this key. */
export function placeErrand({ tool, effect }: Errand, key: string, store: Store): Errand {
  if (effect.kind === "edit") return { tool, effect: placeEdit(effect) };
  return { tool, effect: effect.kind === "rewind" ? placeRewind(effect, key, store) : effect };
}
