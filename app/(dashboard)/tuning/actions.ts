"use server";

import { redirect } from "next/navigation";
import type { ActionResult } from "@/lib/domain/common/action-result";
import type { Answer } from "@/lib/domain/tuning/cells";
import type { MatchPage } from "@/lib/domain/tuning/views";
import { attemptAs, changeAs } from "@/lib/server/http/server-action";
import { repeatCheck } from "@/lib/server/model/checks";
import { saveThresholdsOf, thresholdChangeSchema } from "@/lib/server/policies/edit";
import { parseOrRefuse } from "@/lib/server/problem";
import { labelCommand, labelSchema } from "@/lib/server/tuning/labels";
import { candidateSchema, finishRescore, startRescore } from "@/lib/server/tuning/rescore";
import { listMatches, type MatchQuery, matchQuerySchema } from "@/lib/server/tuning/samples";
import { deleteSet } from "@/lib/server/tuning/sets";

export async function findMatches(
  sample: MatchQuery["sample"],
  query: Omit<MatchQuery, "sample">,
): Promise<ActionResult<MatchPage>> {
  return attemptAs("read", async () => listMatches(parseOrRefuse(matchQuerySchema, { ...query, sample })));
}

export async function saveThresholds(form: FormData): Promise<ActionResult<number>> {
  return changeAs("editPolicy", async ({ actor }) => {
    return saveThresholdsOf(actor, parseOrRefuse(thresholdChangeSchema, Object.fromEntries(form)));
  });
}

export async function saveLabel(form: FormData): Promise<ActionResult<Answer>> {
  return changeAs("label", async ({ actor }) => {
    const label = parseOrRefuse(labelSchema, Object.fromEntries(form));
    await labelCommand(actor, label);
    return label.answer;
  });
}

export async function removeSet(id: string): Promise<ActionResult<void>> {
  return changeAs("label", async ({ actor }) => {
    await deleteSet(actor, String(id));
  });
}

export async function beginRescore(form: FormData): Promise<ActionResult> {
  return attemptAs("label", async ({ actor }) => {
    const id = await startRescore(actor, parseOrRefuse(candidateSchema, Object.fromEntries(form)));
    redirect(`/tuning/rescores/${id}`);
  });
}

export async function checkModelAgain(): Promise<ActionResult<void>> {
  return changeAs("editPolicy", ({ actor }) => repeatCheck(actor));
}

export async function stopRescore(id: string): Promise<ActionResult<void>> {
  return changeAs("label", async ({ name }) => {
    await finishRescore(String(id), `${name} stopped it.`);
  });
}
