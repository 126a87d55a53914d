import type { ConnectionRequest } from "@/lib/domain/network/protocol";
import { type Ruling, type RulingContext, ruleOn } from "@/lib/domain/network/ruling";
import { type ActivePolicies, Coverage, type ScopedPolicy } from "@/lib/domain/policies/coverage";
import type { Places } from "@/lib/domain/policies/places";
import { DEFAULT_POLICY, type Policy, storedPolicy } from "@/lib/domain/policy";
import { query, sql } from "../db/sql";
import { singleton } from "../singleton";

export type PolicyInForce = ScopedPolicy;

const BUILT_IN: ScopedPolicy = { version: 0, workspace: "", policy: DEFAULT_POLICY };
const cache = singleton<{ newest?: string; active?: ActivePolicies }>("active-policies", () => ({}));

async function readActive(): Promise<ActivePolicies> {
  const rows = await query<{ version: number; workspace: string; document: unknown }>(sql`
    SELECT version, workspace, document FROM policy_versions
    WHERE version IN (SELECT max(version) FROM policy_versions GROUP BY workspace) AND jsonb_typeof(document) = 'object'
    ORDER BY workspace`);
  const active = rows.map(({ document, ...row }) => ({ ...row, policy: storedPolicy(document) }));
  return [active.find(({ workspace }) => workspace === "") ?? BUILT_IN, ...active.filter(({ workspace }) => workspace)];
}

/** Versions are saved one at a time and never change, so the newest one tells whether what was read still holds. */
export async function activePolicies(): Promise<ActivePolicies> {
  const [{ newest } = { newest: "" }] = await query<{ newest: string }>(
    sql`SELECT version || ' ' || created_at AS newest FROM policy_versions ORDER BY version DESC LIMIT 1`,
  );
  const known = cache();
  if (known.active && known.newest === newest) return known.active;
  const active = await readActive();
  Object.assign(known, { newest, active });
  return active;
}

/**
 * The policies that cover a folder. A folder's covers those below it, so that `git init` in one of them is no way out
 * of it. With `places`, the folder is the one that the command started in.
 */
async function policiesFor(workspace: string | null, places?: Places): Promise<ActivePolicies> {
  return new Coverage(await activePolicies(), places).at(places?.start ?? workspace ?? "");
}

export async function policyFor(workspace: string | null, places?: Places): Promise<PolicyInForce> {
  return (await policiesFor(workspace, places))[0];
}

const RULING_STRICTNESS = { allow: 0, ask: 2, deny: 4 };

export interface Ruled extends PolicyInForce {
  ruling: Ruling;
}

/** How each policy where the command started rules on its connection, the strictest first. */
export async function rulingsOn(
  request: ConnectionRequest,
  context: Omit<RulingContext, "policy">,
): Promise<[Ruled, ...Ruled[]]> {
  const rule = (one: PolicyInForce): Ruled => ({ ...one, ruling: ruleOn(request, { ...context, policy: one.policy }) });
  const rank = ({ ruling, policy }: Ruled): number => RULING_STRICTNESS[ruling.action] + Number(!policy.observeOnly);
  const [first, ...others] = await policiesFor(request.workspace, request.places);
  const ruled: [Ruled, ...Ruled[]] = [rule(first), ...others.map(rule)];
  return ruled.sort((a, b) => rank(b) - rank(a));
}

/** The same policies, with another version for one folder. */
export function withPolicy(active: ActivePolicies, replacement: ScopedPolicy): ActivePolicies {
  const [general, ...folders] = active;
  const others = folders.filter(({ workspace }) => workspace !== replacement.workspace);
  return replacement.workspace === "" ? [replacement, ...others] : [general, ...others, replacement];
}

/** The strictest terms of review among several policies, on top of the first. */
export function strictestReview(first: Policy, others: Policy[]): Policy {
  const all = [first, ...others];
  const levels = all.flatMap(({ secondReviewerFrom }) => secondReviewerFrom ?? []);
  return {
    ...first,
    secondReviewerFrom: levels.length > 0 ? Math.min(...levels) : null,
    forbidSelfApproval: all.some(({ forbidSelfApproval }) => forbidSelfApproval),
    holdExpiryMinutes: Math.min(...all.map(({ holdExpiryMinutes }) => holdExpiryMinutes)),
  };
}

/** For deciding a hold: today's version of each policy that held the command. */
export async function policyForReview(command: {
  workspace: string | null;
  policyFolders: string[];
}): Promise<PolicyInForce> {
  const coverage = new Coverage(await activePolicies());
  const [folder = command.workspace ?? "", ...more] = command.policyFolders;
  const [first] = coverage.at(folder);
  return {
    ...first,
    policy: strictestReview(
      first.policy,
      more.map((other) => coverage.at(other)[0].policy),
    ),
  };
}
