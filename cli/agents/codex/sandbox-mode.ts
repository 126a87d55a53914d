import { tmpdir } from "node:os";
import { isWithin } from "@/lib/domain/common/paths";
import { type Call, listOf, textOf } from "../agent";
import { valueAt } from "../settings-files";
import { transcriptRecords } from "../task";
import { realPath } from "../tools/paths";

function folderOf(entry: unknown, cwd: unknown): string {
  const special: Record<string, string> = { root: "/", slash_tmp: "/tmp", tmpdir: tmpdir() };
  return String(valueAt(entry, "path", "path") ?? special[String(valueAt(entry, "path", "value", "kind"))] ?? cwd);
}

/** With no one to ask, it refuses what its sandbox does not cover. Only its transcript tells of that sandbox. */
export function refusesEdits({ input, launch }: Call, paths: string[]): boolean {
  const transcript = textOf(input.transcript_path);
  const turn = valueAt(transcript && transcriptRecords(transcript, '"type":"turn_context"').at(-1), "payload");
  const isAlone = valueAt(turn, "approval_policy") === "never" || launch().args.some((arg) => arg === "exec");
  const files = valueAt(turn, "permission_profile", "file_system");
  if (!isAlone || valueAt(files, "type") !== "restricted") return false;
  const writable = listOf(valueAt(files, "entries"))
    .filter((entry) => valueAt(entry, "access") === "write")
    .map((entry) => realPath(folderOf(entry, valueAt(turn, "cwd"))));
  return paths.some((path) => !writable.some((folder) => isWithin(path, folder)));
}
