import { CHECK_CASES } from "@/lib/approver/check/cases";
import { checkId, type Subject } from "@/lib/approver/check/check";
import {
  type CheckProgress,
  type CheckStatus,
  caseResultSchema,
  outageSchema,
  statusOfCheck,
} from "@/lib/domain/model-check";
import { type Actor, appendAudit } from "../audit/append";
import { approverModel } from "../commands/model";
import { db } from "../db";
import { query, sql } from "../db/sql";
import { Problem } from "../problem";

export const NO_MODEL = "Set CAPER_MODEL, with OPENAI_BASE_URL and OPENAI_API_KEY, on the server and restart it.";

export interface StoredCheck extends CheckProgress {
  status: CheckStatus;
  /** How many tries in a row have met an outage. */
  outages: number;
  finishedAt: Date | null;
}

export async function readCheck(subject: Subject): Promise<StoredCheck> {
  const row = await db.modelCheck.findUnique({ where: { id: checkId(subject) } });
  const progress = {
    results: caseResultSchema.array().parse(row?.results ?? []),
    total: CHECK_CASES.length,
    outage: outageSchema.nullable().parse(row?.outage ?? null),
  };
  return {
    ...progress,
    status: statusOfCheck(progress),
    outages: row?.outages ?? 0,
    finishedAt: row?.finishedAt ?? null,
  };
}

/** Null when the rules score alone. */
export async function readApprover(): Promise<{ name: string; check: StoredCheck } | null> {
  const model = approverModel();
  return model && { name: model.name, check: await readCheck({ model }) };
}

/** Forgets the configured model's result, so that the check runs again. An answer that is on its way is dropped. */
export async function repeatCheck(actor: Actor): Promise<void> {
  const model = approverModel();
  if (!model) throw new Problem("refused", `No model is configured. ${NO_MODEL}`);
  await db.$transaction(async (tx) => {
    await query(sql`DELETE FROM model_checks WHERE id = ${checkId({ model })}`, tx);
    await appendAudit(tx, { kind: "model.check_requested", actor, data: { model: model.name } });
  });
}
