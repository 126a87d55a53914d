import { assessmentSchema } from "@/lib/domain/verdict";
import { type Placed, scoreSoFar } from "../commands/scoring";
import { db } from "../db";

/** For a job whose output is withheld: a reviewer opened its port, and has seen every kind of finding that it has now. */
export async function isOpenedByReviewer(command: { id: string; sessionId: string }, placed: Placed): Promise<boolean> {
  if (!placed.report.network.some(({ via }) => via === "listen")) return false;
  const holds = await db.connectionHold.findMany({
    where: { commandId: command.id, inbound: true, answeredBy: "reviewer", answer: { not: "denied" } },
  });
  if (holds.length === 0) return false;
  const seen = holds.flatMap(({ assessment }) => assessmentSchema.parse(assessment).findings.map(({ rule }) => rule));
  const { assessment, policy } = await scoreSoFar(command.sessionId, placed);
  const { findings, mustHold } = assessment;
  return !mustHold && findings.every(({ rule, score }) => score < policy.thresholds.hold || seen.includes(rule));
}
