import { existsSync } from "node:fs";
import { isWithin } from "@/lib/domain/common/paths";
import { policyWarnings } from "@/lib/domain/policies/checks";
import type { Policy } from "@/lib/domain/policy";
import { db } from "../db";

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
  return policyWarnings(policy, (folder) => real.has(folder));
}
