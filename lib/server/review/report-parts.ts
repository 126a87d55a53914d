import { type FilePage, type FileQuery, pageOfFiles, rankFiles } from "@/lib/domain/review/files";
import { searchFolds } from "@/lib/domain/review/folded";
import { parseReport } from "@/lib/domain/stored-report";
import { noSuchCommand } from "../commands/record";
import { Problem } from "../problem";
import { assessmentOf, readStoredCommand, reportKeyOf, type StoredCommand } from "./load-command";

async function withReport(id: string): Promise<StoredCommand & { report: NonNullable<StoredCommand["report"]> }> {
  const row = await readStoredCommand(id);
  if (!row) throw noSuchCommand();
  if (!row.report) throw new Problem("gone", "This command has no stored report.");
  return { ...row, report: row.report };
}

export async function loadFilePage(id: string, reportKey: string, query: FileQuery): Promise<FilePage> {
  const row = await withReport(id);
  const report = parseReport(row.report.report);
  if (!report || reportKeyOf(row) !== reportKey) {
    throw new Problem("stale-report", "The command has a newer report. Load its page again.");
  }
  const assessment = await assessmentOf(row);
  const page = pageOfFiles(rankFiles(report, assessment?.findings ?? []), query);
  return query.search && query.offset === 0 ? { ...page, folded: searchFolds(report, query.search) } : page;
}

/** The bytes as they were stored. The report's SHA-256 is the hash that a verdict names. */
export async function downloadPart(id: string, part: "report" | "stdout" | "stderr"): Promise<Response> {
  const row = await withReport(id);
  return new Response(Buffer.from(row.report[part]), {
    headers: {
      "content-type": "application/octet-stream",
      "content-disposition": `attachment; filename="${row.id}-${part}.${part === "report" ? "json" : "txt"}"`,
      "cache-control": "no-store",
      "x-content-type-options": "nosniff",
    },
  });
}
