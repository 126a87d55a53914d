import { z } from "zod";
import { auditFilterSchema } from "@/lib/domain/history/audit-filter";
import { storableText } from "../db/sql";
import { scopeSchema } from "../policies/versions";

const workspace = scopeSchema.default("").describe("An absolute folder. Without it, the default policy.");

export const policyQuerySchema = z.object({ workspace, format: z.enum(["json", "yaml"]).default("json") });

/** Strict, because a misspelt `workspace` would otherwise replace the default policy. */
export const policyChangeQuerySchema = z.strictObject({
  workspace,
  comment: z.string().optional(),
  basedOn: z.coerce.number().int().optional().describe("Refuse with 409 unless this is still the latest version."),
});

export const exportQuerySchema = auditFilterSchema
  .safeExtend({ format: z.enum(["jsonl", "csv"]).default("jsonl") })
  .strict();

export const setQuerySchema = z.object({
  name: z
    .string("is needed")
    .trim()
    .min(1)
    .max(100, "is longer than 100 characters; shorten it")
    .overwrite(storableText),
});
