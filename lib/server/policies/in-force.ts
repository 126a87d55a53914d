import { DEFAULT_POLICY, type Policy, policySchema } from "@/lib/domain/policy";
import { query, sql } from "../db/sql";

export interface PolicyInForce {
  /** 0 is the built-in default. */
  version: number;
  policy: Policy;
}

function foldersAbove(workspace: string): string[] {
  const names = workspace.split("/").filter(Boolean);
  return names.map((_, index) => `/${names.slice(0, index + 1).join("/")}`);
}

/**
 * The policy of the nearest folder that has one, else the default. It covers the folders below it, so that
 * `git init` in one of them is no way out of it.
 */
export async function policyFor(workspace: string | null): Promise<PolicyInForce> {
  const [found] = await query<{ version: number; document: unknown }>(sql`
    SELECT latest.version, latest.document
    FROM unnest(${["", ...foldersAbove(workspace ?? "")]}::text[]) AS folder,
      LATERAL (SELECT version, document FROM policy_versions WHERE workspace = folder ORDER BY version DESC LIMIT 1) latest
    WHERE jsonb_typeof(latest.document) = 'object'
    ORDER BY length(folder) DESC LIMIT 1`);
  return found
    ? { version: found.version, policy: policySchema.parse(found.document) }
    : { version: 0, policy: DEFAULT_POLICY };
}
