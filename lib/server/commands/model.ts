import { checkId } from "@/lib/approver/check/check";
import { type Model, modelFromEnv } from "@/lib/approver/model";
import { query, sql } from "../db/sql";

let configured: { model: Model | null; checkId?: string } | undefined;

/** Null when the rules score alone. It is never trusted: score with `judgingModel`. */
export function approverModel(): Model | null {
  if (!configured) {
    const model = modelFromEnv(process.env);
    configured = { model, checkId: model ? checkId({ model }) : undefined };
  }
  return configured.model;
}

/** The model with the trust that it has now. That is read each time, since any replica may start the check anew. */
export async function judgingModel(): Promise<Model | null> {
  const model = approverModel();
  if (!model) return null;
  const passes = await query(sql`SELECT 1 FROM model_checks WHERE id = ${configured?.checkId} AND passed`);
  return model.withTrust(passes.length > 0);
}
