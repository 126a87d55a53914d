import { query, sql } from "../db/sql";

export const ALLOWED_EVENT = "network.allowed";
const NAMED = 5;

/** What a rollback or an undo cannot take back, or null if the command made no connection. */
export async function trafficWarning(commandId: string): Promise<string | null> {
  const rows = await query<{ destination: string }>(sql`
    SELECT data::json->>'destination' AS destination FROM audit_events
    WHERE command_id = ${commandId} AND kind = ${ALLOWED_EVENT}
    GROUP BY 1 ORDER BY min(seq)`);
  if (!rows.length) return null;
  const named = rows.slice(0, NAMED).map(({ destination }) => destination);
  const more = rows.length > NAMED ? ` and ${rows.length - NAMED} more` : "";
  return `The command had already been let through to ${named.join(", ")}${more}. What it sent there could not be undone.`;
}
