import { z } from "zod";
import { verdictSchema } from "../verdict";
import { CATEGORIES, type Category } from "./audit-kinds";

const text = z
  .string()
  .max(600)
  .refine((value) => !/[\0\p{Cs}]/u.test(value), "holds a NUL or a broken character");
const score = z.coerce.number("must be a number from 0 to 100").int().min(0).max(100);
const day = z.iso.date("must be a date such as 2030-01-31").refine((value) => value >= "1970", "is before 1970");

/** The audit page's URL, and the query of the export route. Days are in UTC, and both ends count. */
export const auditFilterSchema = z
  .object({
    q: text.regex(/[\p{L}\p{N}]/u, "search for at least one letter or digit"),
    type: z.enum(Object.keys(CATEGORIES) as Category[]),
    person: text,
    agent: text,
    workspace: text,
    path: text,
    rule: text,
    verdict: verdictSchema,
    minScore: score,
    maxScore: score,
    from: day,
    to: day,
  })
  .partial()
  .refine(({ minScore = 0, maxScore = 100 }) => minScore <= maxScore, "The lowest score is above the highest")
  .refine(({ from, to }) => !from || !to || from <= to, "The first day is after the last");
export type AuditFilter = z.infer<typeof auditFilterSchema>;
