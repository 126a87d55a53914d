import { isDeepStrictEqual } from "node:util";
import { judge } from "@/lib/approver/judge";
import { excerpt } from "@/lib/domain/common/excerpt";
import { type ActivePolicies, redirectedFolder, type ScopedPolicy } from "@/lib/domain/policies/coverage";
import { divideReport } from "@/lib/domain/policies/divide-report";
import type { DraftComparison, Judged } from "@/lib/domain/policies/draft";
import { placesSchema } from "@/lib/domain/policies/places";
import type { Policy } from "@/lib/domain/policy";
import { parseReport } from "@/lib/domain/stored-report";
import { toAssessment } from "../commands/assessment";
import { verdictsOf } from "../commands/verdict";
import { db } from "../db";
import { query, sql } from "../db/sql";
import { scoredPart, strictest } from "./combine";
import { activePolicies, withPolicy } from "./in-force";

const MAX_CHECKED = 500;
/** A folder's commands are looked for among this many of the newest. */
const MAX_SEARCHED = 20_000;
const MAX_MS = 10_000;
const MAX_LISTED = 100;

/** Newest first: those that ran in or around the folder, or that its policy judged. */
async function candidates(folder: string, versions: number[]): Promise<string[]> {
  const rows = await query<{ id: string }>(sql`
    SELECT c.id FROM (SELECT id, workspace FROM commands ORDER BY id DESC LIMIT ${MAX_SEARCHED}) c
    JOIN assessments a ON a.command_id = c.id JOIN command_reports r ON r.command_id = c.id
    WHERE starts_with(c.workspace || '/', ${folder}::text || '/') OR starts_with(${folder}::text, c.workspace || '/')
      OR a.policy_version = ANY(${versions}::int[])
      OR strpos(r.places->>'clones', ${folder}::text) > 0
      OR r.places->'links' @> jsonb_build_array(jsonb_build_object('path', ${folder}::text))
    ORDER BY c.id DESC LIMIT ${MAX_SEARCHED}`);
  return rows.map(({ id }) => id);
}

interface Replay {
  text: string;
  now: Judged;
  draft: Judged;
}

/** Undefined if the policy has no say in the command, or its report has gone. */
async function replay(
  id: string,
  folder: string,
  now: ActivePolicies,
  draft: ActivePolicies,
): Promise<Replay | undefined> {
  const row = await db.command.findUnique({
    where: { id },
    select: {
      command: true,
      policyFolders: true,
      assessment: true,
      report: { select: { report: true, places: true } },
    },
  });
  const report = parseReport(row?.report?.report ?? "");
  if (!row?.assessment || !report) return undefined;
  const places = placesSchema.safeParse(row.report?.places).data;
  const parts = divideReport(report, places, now);
  if (!parts.some(({ workspace }) => workspace === folder)) return undefined;

  const { modelCall, escalated } = toAssessment(row.assessment);
  // The model's answer was about the part that decided.
  const asked = parts.find(({ workspace }) => workspace === row.policyFolders[0]) ?? parts[0];
  const redirected = redirectedFolder(report, places, now);
  const under = (active: ActivePolicies): Judged => {
    const scored = strictest(
      divideReport(report, places, active).map((part) => {
        // Any new version lifts a session's earlier objections, so they are left out on both sides.
        const assessment = judge({
          ...part,
          history: [],
          modelCall: part.workspace === asked.workspace ? modelCall : null,
        });
        return scoredPart({ ...part, isUnplaced: false }, { ...assessment, escalated }, redirected);
      }),
    );
    const { verdict, applied } = verdictsOf(scored);
    const { score, reason } = scored.assessment;
    return { verdict, isObserved: applied !== verdict, score, reason: excerpt(reason, 300) };
  };
  return { text: excerpt(row.command, 300), now: under(now), draft: under(draft) };
}

function unchecked(before: Policy, after: Policy): DraftComparison["unchecked"] {
  const differs = (...names: (keyof Policy)[]): boolean =>
    names.some((name) => !isDeepStrictEqual(before[name], after[name]));
  return { network: differs("networkRules", "allowRegistries"), text: differs("text") };
}

/**
 * Judges stored reports twice, by the policies in force and with the draft in place of `base`, so that only the draft
 * makes the difference. Nothing runs again, and no model is asked.
 */
export async function compareDraft(base: ScopedPolicy, policy: Policy): Promise<DraftComparison> {
  const deadline = Date.now() + MAX_MS;
  const { workspace } = base;
  const now = await activePolicies();
  const draft = withPolicy(now, { ...base, policy });
  const versions = await db.policyVersion.findMany({ where: { workspace }, select: { version: true } });
  const ids = await candidates(
    workspace,
    versions.map(({ version }) => version),
  );
  const result: DraftComparison = {
    checked: 0,
    isCut: false,
    differing: 0,
    listed: [],
    unchecked: unchecked(base.policy, policy),
  };
  for (const id of ids) {
    if (result.checked === MAX_CHECKED || Date.now() > deadline) return { ...result, isCut: true };
    const replayed = await replay(id, workspace, now, draft);
    if (!replayed) continue;
    result.checked += 1;
    if (replayed.now.verdict === replayed.draft.verdict && replayed.now.isObserved === replayed.draft.isObserved)
      continue;
    result.differing += 1;
    if (result.listed.length < MAX_LISTED) result.listed.push({ id, ...replayed });
  }
  return result;
}
