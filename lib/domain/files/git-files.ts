import { isWithin } from "../common/paths";
import { oneOf } from "./names";

/** What git writes in the course of ordinary work, at the top of its folder. */
const isEverydayName =
  oneOf(`HEAD *_HEAD *_MSG *_EDITMSG MERGE_* AUTO_MERGE BISECT_* EDIT_DESCRIPTION index sharedindex.* config
  config.worktree description packed-refs shallow gc.log gc.pid locked *.lock objects refs logs reftable rebase-merge rebase-apply
  sequencer rr-cache branches lost-found lfs hooks info worktrees modules`);
const isEverydayInfo = oneOf("exclude refs sparse-checkout *.lock");
/** These make git read other objects, refs or settings than its own. */
const REDIRECTS = /^(?:objects\/info\/(?:http-)?alternates|refs\/replace\/.+)$/;
const NESTED =
  /^(?:worktrees\/[^/]+|modules\/.+?(?=\/(?:[A-Z_]+|config|index|description|packed-refs|commondir|shallow|branches|(?:refs|reftable|logs|objects|hooks|info|lfs|worktrees|modules)(?:\/.*)?)$))\//;

/** A path's name inside the git folder that holds it. `gitFolder` is the workspace's, which may have any name. */
export function nameInGitFolder(path: string, gitFolder: string | undefined): string | undefined {
  if (gitFolder !== undefined && isWithin(path, gitFolder)) return path.slice(gitFolder.length + 1);
  const start = path.indexOf("/.git/");
  return start < 0 ? undefined : path.slice(start + "/.git/".length);
}

/** Whether changing this file of a git folder is known to be ordinary work. Refs and settings are judged as events. */
export function isEverydayGitFile(name: string, isNew: boolean): boolean {
  const nested = NESTED.exec(name)?.[0];
  if (nested) {
    const inner = name.slice(nested.length);
    const linksWorktree = nested.startsWith("worktrees/") && (inner === "gitdir" || (inner === "commondir" && isNew));
    return linksWorktree || isEverydayGitFile(inner, isNew);
  }
  const [top = "", second = ""] = name.split("/");
  if (second === "") return name === "" || isEverydayName(top);
  if (top === "hooks") return name.endsWith(".sample");
  return top === "info" ? isEverydayInfo(second) : isEverydayName(top) && !REDIRECTS.test(name);
}

/** Git LFS keeps files' content here, outside git's own objects. */
export function isLargeFileObject(name: string): boolean {
  return /(?:^|\/)lfs\/objects\/.*[0-9a-f]{64}$/.test(name);
}
