import { sha256 } from "@/lib/domain/common/sha256";
import type { Report } from "@/lib/domain/report";
import type { ReportUpload } from "@/lib/domain/worker-protocol";
import { type Sql, sql, toJson } from "../db/sql";
import type { Changes } from "./transition";

/** A write for a transition's `also`. It replaces the report of the effects so far. */
export function saveReport({ report, stdoutBase64, stderrBase64, places }: ReportUpload, released = false): Sql {
  return sql`
    INSERT INTO command_reports (command_id, report, stdout, stderr, released, places)
    SELECT id, ${report}::text, ${Buffer.from(stdoutBase64, "base64")}::bytea,
      ${Buffer.from(stderrBase64, "base64")}::bytea, ${released}::boolean, ${places ? toJson(places) : null}::text::jsonb
    FROM moved
    ON CONFLICT (command_id) DO UPDATE SET report = excluded.report, stdout = excluded.stdout,
      stderr = excluded.stderr, released = excluded.released, places = excluded.places, created_at = now()`;
}

/** The report's text replaces the submission's: it also masks the secrets that only the sandbox could recognise. */
export function factsSoFar({ command, task, workspace, masked }: Report): Changes {
  return { command, task, workspace, masked };
}

export function finalFacts(report: Report, text: string): Changes & { reportHash: string } {
  const { exitCode, finalCwd, conflicts, notes, ending } = report;
  const timedOut = ending === "timeout";
  return { ...factsSoFar(report), reportHash: sha256(text), exitCode, finalCwd, conflicts, notes, timedOut };
}
