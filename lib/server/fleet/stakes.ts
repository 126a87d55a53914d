import type { Stakes } from "@/lib/domain/fleet/revocation";
import { OPEN_STATES } from "../commands/record";
import { query, sql } from "../db/sql";
import { IS_HOSTED, isListed } from "../workers/serving";

/** By the id of each worker token or enrolment token that has workers. */
export async function readStakes(): Promise<Map<string, Stakes>> {
  const rows = await query<Stakes & { tokenId: string }>(sql`
    SELECT coalesce(t.parent_id, t.id) AS "tokenId", bool_or(${IS_HOSTED}) AS "isEnrolment",
      array_agg(DISTINCT w.machine) AS machines, count(c.id) FILTER (WHERE c.state = 'held')::int AS held,
      count(c.id) FILTER (WHERE c.state <> 'held')::int AS open
    FROM workers w JOIN tokens t ON t.id = w.token_id
    LEFT JOIN commands c ON c.worker_id = w.id AND c.state IN ${OPEN_STATES}
    WHERE ${isListed()} GROUP BY 1`);
  return new Map(rows.map(({ tokenId, ...stakes }) => [tokenId, stakes]));
}
