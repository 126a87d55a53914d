import { db } from "../db";

/** Where this person's commands, and those of the server's own tokens, ran lately: to offer in the submit form. */
export async function recentFolders(ownerId: string): Promise<string[]> {
  const latest = (owner: string | null): Promise<{ workspace: string | null }[]> =>
    db.command.findMany({ where: { ownerId: owner }, orderBy: { id: "desc" }, take: 50, select: { workspace: true } });
  const rows = (await Promise.all([latest(ownerId), latest(null)])).flat();
  return [...new Set(rows.flatMap(({ workspace }) => workspace ?? []))];
}
