import { excerpt } from "@/lib/domain/common/excerpt";
import { baseName } from "@/lib/domain/common/paths";
import type { CommandRow } from "@/lib/domain/review/live";
import type { Prisma } from "@/lib/generated/prisma/client";

export const ROW_FIELDS = {
  id: true,
  state: true,
  command: true,
  submitterName: true,
  workspace: true,
  cwd: true,
  score: true,
  createdAt: true,
} as const;

export function toCommandRow(row: Prisma.CommandGetPayload<{ select: typeof ROW_FIELDS }>): CommandRow {
  return {
    id: row.id,
    state: row.state,
    command: excerpt(row.command, 200),
    submitter: row.submitterName,
    place: baseName(row.workspace ?? row.cwd),
    score: row.score,
    createdAt: row.createdAt.toISOString(),
  };
}
