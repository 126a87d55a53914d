import { lstatSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { sha256 } from "@/lib/domain/common/sha256";
import type { Edit, Errand, Rewind } from "@/lib/domain/tool-call";
import { isAbsence } from "@/lib/entries/entries";
import { Refusal } from "@/worker/host/workspace";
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
  const commands = rewind.commands.filter(({ id, label }) => {
    const record = store.committed(id);
    if (record?.bytes === 0 || (!record && store.pendingKey(id))) return false;
    const elsewhere = record && record.key !== key && store.sandbox(record.key)?.workspace.path;
    if (elsewhere) notes.push(`${label} ran in ${elsewhere}, which needs a rewind of its own.`);
    return !elsewhere;
  });
  return { ...rewind, commands, notes };
}

/** Fits an errand to this machine, and to the sandbox that has this key. */
export function placeErrand({ tool, effect }: Errand, key: string, store: Store): Errand {
  if (effect.kind === "edit") return { tool, effect: placeEdit(effect) };
  return { tool, effect: effect.kind === "rewind" ? placeRewind(effect, key, store) : effect };
}
