import { errorCode } from "@/lib/domain/common/errors";
import { linkTarget, statEntry } from "@/lib/entries/entries";
import { below } from "@/lib/entries/paths";
import type { FolderPlan } from "./plan";
import type { System } from "./system";

/**
 * git's lock files, held for the length of a commit. Each is a link that names the command, so it appears whole, needs
 * no disk block, and is known as Caper's after a crash.
 */
export class GitLocks {
  private readonly owner: string;

  constructor(
    private readonly system: System,
    private readonly repositories: { plan: FolderPlan; root: string }[],
    id: string,
  ) {
    this.owner = `caper-${id}`;
  }

  /** Takes all of them or none. Returns those that someone else has. */
  take(): string[] {
    const taken = this.repositories.flatMap(({ plan, root }) =>
      (plan.gitLocks ?? []).filter((path) => !this.takeOne(root, path)).map((path) => below(plan.target, path)),
    );
    if (taken.length > 0) this.release();
    return taken;
  }

  release(): void {
    for (const { plan, root } of this.repositories) {
      for (const path of plan.gitLocks ?? []) if (this.isOwn(root, path)) this.system.call("unlink", root, path);
    }
  }

  private takeOne(root: string, path: string): boolean {
    try {
      this.system.call("symlink", root, path, this.owner);
      return true;
    } catch (error) {
      // Where no lock can be made, as on a full disk, git cannot make one either.
      return errorCode(error) !== "EEXIST" || this.isOwn(root, path);
    }
  }

  private isOwn(root: string, path: string): boolean {
    return !!statEntry(below(root, path))?.isSymbolicLink() && linkTarget(below(root, path)) === this.owner;
  }
}
