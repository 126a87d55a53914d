import { excerpt } from "@/lib/domain/common/excerpt";
import { type CheckStatus, checkStatusSchema } from "@/lib/domain/model-check";
import { byDifference, type Comparison, scoringSchema, toScoring } from "@/lib/domain/tuning/comparison";
import { asAnswer } from "@/lib/domain/tuning/sampling";
import type { Rescore } from "@/lib/generated/prisma/client";
import { toAssessment } from "../commands/assessment";
import { db } from "../db";
import { storableText } from "../db/sql";

const WITH_SIZE = { _count: { select: { results: true } } } as const;

export async function listRescores(): Promise<(Rescore & { reports: number })[]> {
  const rows = await db.rescore.findMany({ include: WITH_SIZE, orderBy: { id: "desc" }, take: 50 });
  return rows.map(({ _count, ...rescore }) => ({ ...rescore, reports: _count.results }));
}

export async function findRescore(
  id: string,
): Promise<(Rescore & { reports: number; rows: Comparison[]; check: CheckStatus | null }) | null> {
  const found = await db.rescore.findUnique({ where: { id: storableText(id) }, include: WITH_SIZE });
  if (!found) return null;
  const results = await db.rescoreResult.findMany({
    where: { rescoreId: id, done: true },
    include: { command: { select: { command: true, humanVerdict: true, label: true, assessment: true } } },
  });
  const rows = results.flatMap(({ commandId, scoring, command: { command, humanVerdict, label, assessment } }) =>
    assessment
      ? {
          commandId,
          text: excerpt(command, 400),
          answer: asAnswer(label?.answer ?? humanVerdict),
          current: toScoring(toAssessment(assessment), assessment.verdict),
          candidate: scoringSchema.parse(scoring),
        }
      : [],
  );
  const { _count, ...rescore } = found;
  const check = checkStatusSchema.nullable().parse(rescore.modelCheck);
  return { ...rescore, check, reports: _count.results, rows: rows.sort(byDifference) };
}
