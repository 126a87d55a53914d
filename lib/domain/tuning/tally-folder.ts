import { isWithin } from "../common/paths";

/** Stands for the default policy, since the empty name is taken by the tally of all commands. */
export const DEFAULT_FOLDER = "/";

interface Judged {
  workspace: string;
  /** Of the policy that gave the verdict. Undefined for a command from before that was stored. */
  folder: string | undefined;
  /** All that had a policy of their own at the time. */
  foldersInForce: readonly string[];
}

/**
 * The folder under which a command is tuned: its policy today is the one that tunes it. That is the workspace wherever
 * the workspace's policy gave the verdict, so that a policy which is added later can be tried on its folder's past.
 */
export function tallyFolder({ workspace, folder, foldersInForce }: Judged): string {
  const [nearest = ""] = foldersInForce
    .filter((other) => other !== "" && isWithin(workspace, other))
    .sort((a, b) => b.length - a.length);
  return folder === undefined || folder === nearest ? workspace : folder || DEFAULT_FOLDER;
}
