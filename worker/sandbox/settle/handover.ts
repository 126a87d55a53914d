import { existsSync, mkdirSync, renameSync } from "node:fs";
import { sha256 } from "@/lib/domain/common/sha256";
import { linkTarget, readContent, statEntry } from "@/lib/entries/entries";
import { below, innermost, relativeTo } from "@/lib/entries/paths";
import type { Arrival } from "@/worker/channel/messages";
import { digestOf, stampOf, type Tree } from "@/worker/sandbox/layers/expectation";
import { InPlace } from "@/worker/sandbox/layers/in-place";
import { Journal } from "@/worker/sandbox/layers/journal";
import type { Participant } from "@/worker/sandbox/layers/obstacles";
import { type FolderPlan, isMove, isWrite, stepsOf } from "@/worker/sandbox/layers/plan";
import { flushTrees } from "@/worker/sandbox/layers/slots";
import type { Sandbox } from "@/worker/sandbox/sandbox";
import type { Volume } from "@/worker/sandbox/view/volumes";
import { participantsOf } from "./participants";
import { completePlans, type Handover, replaceStaged, type Staged } from "./staged";

/** Of a link, that of its target's name. Anything else that is no file equals no hash. */
export function contentHash(path: string): string | null {
  const stats = statEntry(path);
  if (!stats) return null;
  return stats.isFile() ? sha256(readContent(path)) : stats.isSymbolicLink() ? sha256(linkTarget(path)) : "";
}

/** Once the agent's tool has acted, what it replaced is gone. So undo's copy is made before the verdict. */
export function keepEarlier(sandbox: Sandbox, folder: string, plans: FolderPlan[]): void {
  const { system } = sandbox;
  for (const { plan, root, folder: own } of participantsOf(sandbox, folder, plans)) {
    new InPlace(system, root, own, plan.attributes.filter(isWrite)).pack("before", root);
    mkdirSync(`${own}/earlier`);
    for (const { before, slot } of stepsOf(plan).filter(isMove)) {
      if (before) system.copyTree(below(root, before.path), `${own}/earlier/${slot}`);
    }
  }
}

export function keptFiles({ folder }: Participant): string[] {
  return [`${folder}/earlier`, `${folder}/slots`, InPlace.packPath(folder, "before")].filter(existsSync);
}

/** Undo expects the files as the tool left them, with its times and modes. */
function restamp(root: string, { path, entries }: Tree): void {
  for (const entry of entries) {
    const place = below(root, path) + entry[0];
    const stats = statEntry(place);
    if (!stats || entry[1] === undefined) continue;
    entry[1] = stampOf(stats);
    if (stats.isFile()) entry[2] ??= digestOf(place, stats);
  }
}

function arrivalOf({ authorship }: Sandbox, volumes: Volume[], handover: Handover, startedNs: string): Arrival {
  const files = handover.map((file) => {
    const volume = innermost(volumes, file.path);
    return { ...file, now: volume && contentHash(below(volume.source, relativeTo(volume.target, file.path))) };
  });
  if (files.some(({ path }) => BigInt(authorship.at(path)?.fromNs ?? 0) > BigInt(startedNs))) {
    return { kind: "lost", message: "a later command changed the file first" };
  }
  if (files.every(({ now, after }) => now === after)) return { kind: "arrived" };
  const differing = files.flatMap(({ path, now, before }) => (now === before ? [] : path));
  return { kind: "awaited", paths: files.map(({ path }) => path), differing };
}

/** If the real files now have the reviewed content, this leaves the command's folder as its own commit would have. */
export async function adopt(sandbox: Sandbox, volumes: Volume[], folder: string, staged: Staged): Promise<Arrival> {
  const arrival = arrivalOf(sandbox, volumes, staged.handover ?? [], staged.startedNs);
  if (arrival.kind !== "arrived" || staged.plans.length === 0) return arrival;
  completePlans(folder, staged);
  const participants = participantsOf(sandbox, folder, staged.plans);
  for (const { plan, root, folder: own } of participants) {
    for (const step of stepsOf(plan)) if ((isMove(step) || isWrite(step)) && step.after) restamp(root, step.after);
    if (existsSync(`${own}/earlier`)) renameSync(`${own}/earlier`, `${own}/slots`);
  }
  await replaceStaged(folder, staged);
  const journal = new Journal(folder, "commit");
  const draft = journal.draft(participants.map(() => ({ staging: null, exchanges: true, inodes: {} })));
  await flushTrees(sandbox.system, participants.flatMap(keptFiles), [draft, ...participants.map((one) => one.folder)]);
  await journal.mark("done", { flush: true });
  return arrival;
}
