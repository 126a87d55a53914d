import { db } from "../db";

/** Where this person's commands ran lately, to offer in the form that submits one. */
export async function recentFolders(ownerId: string): Promise<string[]> {
  const rows = await db.command.findMany({
    where: { ownerId },
    orderBy: { id: "desc" },
    take: 50,
    select: { workspace: true },
  });
  return [...new Set(rows.flatMap(({ workspace }) => workspace ?? []))];
}
