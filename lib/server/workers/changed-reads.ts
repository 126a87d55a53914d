import { listOf } from "@/lib/domain/common/wording";
import { maskText } from "@/lib/domain/secrets/mask";
import { insertAudit } from "../audit/append";
import { written } from "../audit/written";
import { amend } from "../commands/transition";
import { sql, storableText } from "../db/sql";
import { findAssigned, type KnownWorker } from "./route";

export function storablePaths(paths: string[]): string[] {
  return paths.map((path) => storableText(maskText(path)));
}

/** `noted` is false while the command has no hold to note them on, and the worker then tells of them again. */
export async function receiveChangedReads(
  worker: KnownWorker,
  id: string,
  paths: string[],
): Promise<{ noted: boolean }> {
  const command = await findAssigned(worker, id);
  if (command?.hold !== "report") return { noted: false };
  const changedReads = storablePaths(paths);
  if (changedReads.join("\0") === command.changedReads.join("\0")) return { noted: true };
  const reason = `Files that it read have changed: ${listOf(changedReads)}.`;
  const data = { wrote: written({ changedReads }) };
  const entry = { kind: "command.reads_changed", actor: worker.actor, commandId: id, reason, data };
  return { noted: await amend(command, { changedReads }, [insertAudit([entry], sql`moved`)]) };
}
