import { query, sql } from "../db/sql";

/** Text that sorts later after each audited change to the command, and after each report of a running job. */
export async function commandRevision(id: string): Promise<string> {
  const [row] = await query<{ revision: string }>(sql`
    SELECT concat(
      (SELECT lpad(max(seq)::text, 19, '0') FROM audit_events WHERE command_id = ${id}), ' ',
      (SELECT to_char(created_at, 'YYYYMMDDHH24MISSMS') FROM command_reports WHERE command_id = ${id})
    ) AS revision`);
  return row?.revision ?? "";
}
