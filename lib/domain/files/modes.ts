import { posix } from "node:path";
import { isWithin, parentOf } from "../common/paths";
import type { Entry } from "../report";
import { isSecretFile } from "../secrets/secret-files";
import { type Roots, shortPath } from "./path-kinds";

const SET_ID = 0o6000;
const STICKY = 0o1000;
const OTHERS_WRITE = 0o002;
export const HUGE_BYTES = 512 * 1024 * 1024;

export function gained(bits: number, before: Entry | undefined, after: Entry | undefined): boolean {
  return after !== undefined && after.type !== "symlink" && (after.mode & ~(before?.mode ?? 0) & bits) !== 0;
}

export function gainsSetId(before: Entry | undefined, after: Entry | undefined): boolean {
  return after?.type === "file" && gained(SET_ID, before, after);
}

export function becomesWorldWritable(before: Entry | undefined, after: Entry | undefined): boolean {
  return gained(OTHERS_WRITE, before, after) && (before !== undefined || !((after?.mode ?? 0) & STICKY));
}

export function linksToPrivatePlace(path: string, link: Entry | undefined, roots: Roots): boolean {
  if (link?.target === undefined || isSecretFile(path) || !isWithin(path, roots.workspace)) return false;
  const target = posix.resolve(parentOf(path), link.target);
  if (isSecretFile(target)) return true;
  return (
    isWithin(roots.home, target) ||
    /^(?:\/etc(?:\/(?!alternatives)|$)|~\/\.(?:ssh|aws|gnupg|kube))/.test(shortPath(target, roots))
  );
}
