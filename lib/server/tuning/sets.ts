import { maskText } from "@/lib/domain/secrets/mask";
import { parseEvaluationResults } from "@/lib/domain/tuning/evaluation-results";
import type { LabelledSet } from "@/lib/generated/prisma/client";
import { type Actor, appendAudit } from "../audit/append";
import { db } from "../db";
import { storableText } from "../db/sql";
import { readText, valueOrRefuse } from "../http/uploads";
import { newId } from "../ids";
import { Problem } from "../problem";

export async function loadSet(actor: Actor, name: string, file: Uint8Array): Promise<{ id: string; commands: number }> {
  const { commands, leftOut } = valueOrRefuse(parseEvaluationResults(readText(file)));
  const id = newId();
  const rows = commands.map((row, index) => ({
    ...row,
    command: maskText(row.command),
    setId: id,
    position: index + 1,
  }));
  await db.$transaction(async (tx) => {
    await tx.labelledSet.create({ data: { id, name, leftOut, authorName: actor.name } });
    await tx.labelledCommand.createMany({ data: rows });
    await appendAudit(tx, { kind: "labelled_set.loaded", actor, data: { id, name, commands: rows.length } });
  });
  return { id, commands: rows.length };
}

export async function deleteSet(actor: Actor, id: string): Promise<void> {
  await db.$transaction(async (tx) => {
    const [set] = await tx.$queryRaw<
      { name: string }[]
    >`DELETE FROM labelled_sets WHERE id = ${storableText(id)} RETURNING name`;
    if (!set) throw new Problem("not-found", "This set has been deleted already.");
    await appendAudit(tx, { kind: "labelled_set.deleted", actor, data: { id, name: set.name } });
  });
}

export async function listSets(): Promise<(LabelledSet & { safe: number; harmful: number })[]> {
  const [sets, counts] = await Promise.all([
    db.labelledSet.findMany({ orderBy: { id: "desc" } }),
    db.labelledCommand.groupBy({ by: ["setId", "answer"], _count: true }),
  ]);
  const count = (id: string, answer: string): number =>
    counts.find((row) => row.setId === id && row.answer === answer)?._count ?? 0;
  return sets.map((set) => ({ ...set, safe: count(set.id, "commit"), harmful: count(set.id, "rollback") }));
}
