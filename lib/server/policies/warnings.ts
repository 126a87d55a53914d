import { existsSync } from "node:fs";
import { isWithin } from "@/lib/domain/common/paths";
import { policyWarnings } from "@/lib/domain/policies/checks";
import { isRepository } from "@/lib/domain/policies/remotes";
import type { Policy } from "@/lib/domain/policy";
import { db } from "../db";
import { recentRepositories } from "./clones";

async function unseenRepository(scope: string): Promise<string[]> {
  if (!isRepository(scope) || (await recentRepositories()).some((name) => isWithin(name, scope))) return [];
  return [`No recent command ran in a clone of ${scope}. If some should have, compare the name with git remote -v.`];
}

/** The app cannot look at workers' disks. It knows its own, and the folders that commands have run in. */
export async function warningsAbout(policy: Policy, workspace: string): Promise<string[]> {
  const doubted = new Set<string>();
  policyWarnings(policy, (folder) => !doubted.add(folder));
  const real = new Set<string>();
  for (const folder of doubted) {
    const where = { OR: [{ path: folder }, { path: { startsWith: `${folder}/` } }] };
    const isKnown = isWithin(workspace, folder) || existsSync(/* turbopackIgnore: true */ folder);
    if (isKnown || (await db.historyWorkspace.findFirst({ where }))) real.add(folder);
  }
  return [...(await unseenRepository(workspace)), ...policyWarnings(policy, (folder) => real.has(folder))];
}
