import { z } from "zod";
import { type DiffLine, diffLines, type PolicyDraft } from "@/lib/domain/policies/draft";
import { policyFromForm } from "@/lib/domain/policies/form";
import { policyToYaml } from "@/lib/domain/policies/yaml";
import { updateYaml } from "@/lib/domain/policies/yaml-update";
import { type Policy, policySchema } from "@/lib/domain/policy";
import type { Actor } from "../audit/append";
import { readText, uploadsOf } from "../http/uploads";
import { Problem, parseOrRefuse } from "../problem";
import { readPolicy, savePolicy } from "./save";
import { type ActiveVersion, activeVersions, findVersion, governing, scopeSchema } from "./versions";
import { warningsAbout } from "./warnings";

export const editSchema = z.object({ basedOn: z.coerce.number().int(), comment: z.string().optional() });
export const thresholdChangeSchema = editSchema.extend({ hold: z.coerce.number(), rollback: z.coerce.number() });

export async function editedVersion(version: number): Promise<ActiveVersion> {
  const found = await findVersion(version);
  if (!found?.policy) throw new Problem("not-found", `There is no policy version ${version}. Reload the page.`);
  return { ...found, policy: found.policy };
}

export function diffPolicies(before: Policy | null | undefined, after: Policy | null): DiffLine[] {
  return diffLines(before ? policyToYaml(before) : "", after ? policyToYaml(after) : "");
}

function formOrRefuse(form: FormData): Policy {
  const read = policyFromForm(form);
  if (read.ok) return read.value;
  throw new Problem("invalid-request", read.message);
}

/** What the settings form, typed YAML or an uploaded file would make of a version. */
export async function draftFrom(form: FormData): Promise<PolicyDraft> {
  const base = await editedVersion(parseOrRefuse(editSchema, Object.fromEntries(form)).basedOn);
  const [upload] = await uploadsOf(form, "file");
  const typed = upload ? readText(upload.bytes) : form.get("yaml");
  const yaml = typeof typed === "string" ? typed : updateYaml(base.yaml, formOrRefuse(form));
  const policy = readPolicy(yaml);
  return { yaml, diff: diffPolicies(base.policy, policy), warnings: await warningsAbout(policy, base.workspace) };
}

export async function saveThresholdsOf(actor: Actor, change: z.infer<typeof thresholdChangeSchema>): Promise<number> {
  const { basedOn, comment, hold, rollback } = change;
  const { workspace, yaml, policy } = await editedVersion(basedOn);
  const changed = parseOrRefuse(policySchema, { ...policy, thresholds: { hold, rollback } });
  return savePolicy(actor, { workspace, yaml: updateYaml(yaml, changed), comment, basedOn });
}

/** Gives a folder or repository its own policy, as a copy of the one that covers it now. Returns its name. */
export async function forkPolicy(actor: Actor, folder: string): Promise<string> {
  const workspace = parseOrRefuse(scopeSchema, folder);
  if (workspace === "")
    throw new Problem("invalid-request", "Name a folder or a repository. The default policy covers the rest.");
  const covering = governing(await activeVersions(), workspace);
  if (covering.workspace === workspace) throw new Problem("conflict", `${workspace} has its own policy already.`);
  await savePolicy(actor, { workspace, yaml: covering.yaml, comment: `Copied from version ${covering.version}` });
  return workspace;
}
