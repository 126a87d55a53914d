"use server";

import { redirect } from "next/navigation";
import type { ActionResult } from "@/lib/domain/common/action-result";
import { withQuery } from "@/lib/domain/common/query";
import type { DraftComparison, PolicyDraft } from "@/lib/domain/policies/draft";
import { attemptAs, changeAs, textField } from "@/lib/server/http/server-action";
import { compareDraft } from "@/lib/server/policies/compare";
import { draftFrom, editedVersion, editSchema, forkPolicy } from "@/lib/server/policies/edit";
import { readPolicy, revertPolicy, savePolicy } from "@/lib/server/policies/save";
import { findVersion } from "@/lib/server/policies/versions";
import { parseOrRefuse } from "@/lib/server/problem";

export async function previewPolicy(form: FormData): Promise<ActionResult<PolicyDraft>> {
  return attemptAs("editPolicy", () => draftFrom(form));
}

export async function tryDraft(basedOn: number, yaml: string): Promise<ActionResult<DraftComparison>> {
  return attemptAs("editPolicy", async () => compareDraft(await editedVersion(basedOn), readPolicy(String(yaml))));
}

export async function savePolicyDraft(form: FormData): Promise<ActionResult<number>> {
  return changeAs("editPolicy", async ({ actor }) => {
    const edit = parseOrRefuse(editSchema, Object.fromEntries(form));
    const { workspace } = await editedVersion(edit.basedOn);
    return savePolicy(actor, { ...edit, workspace, yaml: textField(form, "yaml") });
  });
}

export async function addPolicy(form: FormData): Promise<ActionResult<string>> {
  return attemptAs("editPolicy", ({ actor }) => forkPolicy(actor, textField(form, "workspace")));
}

export async function removePolicy(basedOn: number): Promise<ActionResult> {
  return attemptAs("editPolicy", async ({ actor }) => {
    await savePolicy(actor, { workspace: (await editedVersion(basedOn)).workspace, yaml: null, basedOn });
    redirect("/policies");
  });
}

export async function revertTo(version: number, basedOn: number): Promise<ActionResult> {
  return attemptAs("editPolicy", async ({ actor }) => {
    const saved = await findVersion(await revertPolicy(actor, version, { basedOn }));
    redirect(withQuery("/policies", { workspace: saved?.workspace }));
  });
}
