import { query, sql } from "../db/sql";

const MAX_SEARCHED = 5000;

/** Those in whose clones the newest commands ran or changed something, on any machine. */
export async function recentRepositories(): Promise<string[]> {
  const rows = await query<{ name: string }>(sql`
    SELECT DISTINCT jsonb_array_elements_text((clone->'first') || (clone->'others')) AS name
    FROM (SELECT places FROM command_reports ORDER BY command_id DESC LIMIT ${MAX_SEARCHED}) newest,
      jsonb_array_elements(places->'clones') clone
    ORDER BY name`);
  return rows.map(({ name }) => name);
}
