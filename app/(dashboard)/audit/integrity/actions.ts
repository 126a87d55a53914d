"use server";

import type { ActionResult } from "@/lib/domain/common/action-result";
import type { Checkpoint, Verification } from "@/lib/domain/history/checkpoint";
import { makeCheckpoint, readCheckpoints, verifyAudit } from "@/lib/server/audit/verify";
import { retentionSchema, setRetention } from "@/lib/server/history/retention";
import { attemptAs, changeAs, textField } from "@/lib/server/http/server-action";
import { uploadsOf } from "@/lib/server/http/uploads";
import { parseOrRefuse } from "@/lib/server/problem";

export async function verifyChain(form: FormData): Promise<ActionResult<Verification>> {
  return attemptAs("read", async () => {
    const files = await uploadsOf(form, "checkpoint");
    return verifyAudit(files.flatMap(({ name, bytes }) => readCheckpoints(name, bytes)));
  });
}

export async function signChain(): Promise<ActionResult<Checkpoint>> {
  return attemptAs("read", makeCheckpoint);
}

export async function saveRetention(form: FormData): Promise<ActionResult<number | null>> {
  return changeAs("editPolicy", async ({ actor }) => {
    const typed = textField(form, "days").trim();
    const days = typed === "" ? null : parseOrRefuse(retentionSchema, typed);
    await setRetention(actor, days);
    return days;
  });
}
