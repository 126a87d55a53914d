import { newestPrompt, type Prompt, type PromptQuery, REWIND_TOOL } from "@/lib/domain/rewind";
import { empty, query, type Sql, sql, storableText } from "../db/sql";

const SESSIONS_LISTED = 20;
const PROMPTS_LISTED = 30;
/** Of all commands, how many of the latest are searched for a folder's sessions. */
const SEARCHED = 20_000;

/** The condition for a command to belong to the session's conversation. A subagent's session is `NAME/SUBAGENT`. */
export function inConversation(sessionId: string): Sql {
  return sql`
    session_id IN (
      SELECT other.id FROM sessions own JOIN sessions other USING (submitter_id, worker_id)
      WHERE own.id = ${sessionId} AND (other.id = own.id OR split_part(other.name, '/', 1) = split_part(own.name, '/', 1))
    ) AND (session_id = ${sessionId} OR turn IS NOT NULL)`;
}

/** A session's prompts, oldest first. Where the caller names no turns, each change of the task is one. */
export async function promptsOf(sessionId: string): Promise<Prompt[]> {
  const rows = await query<{ id: string; task: string | null; session: string | null; at: Date; commands: number }>(sql`
    SELECT id, task, (SELECT name FROM sessions WHERE id = session_id) AS session, created_at AS at,
      (coalesce(lead(place) OVER (ORDER BY id), total + 1) - place)::int AS commands
    FROM (
      SELECT id, session_id, task, created_at, row_number() OVER all_commands AS place, count(*) OVER () AS total,
        CASE WHEN turn IS NULL THEN task IS DISTINCT FROM lag(task) OVER all_commands
          ELSE id = min(id) OVER (PARTITION BY turn) END AS is_first
      FROM commands WHERE ${inConversation(sessionId)} AND tool IS DISTINCT FROM ${REWIND_TOOL}
      WINDOW all_commands AS (ORDER BY id)
    ) own
    WHERE is_first OR place = 1 ORDER BY id`);
  return rows.map(({ task, at, ...prompt }, index) => ({
    ...prompt,
    text: newestPrompt(task, rows[index - 1]?.task ?? null),
    at: at.toISOString(),
  }));
}

/** Newest first. */
export async function latestPrompts({ cwd, machine, session }: PromptQuery): Promise<Prompt[]> {
  const found = await query<{ id: string; isHere: boolean }>(sql`
    SELECT s.id, w.machine = ${storableText(machine ?? "")} AS "isHere"
    FROM (SELECT id, session_id, workspace FROM commands ORDER BY id DESC LIMIT ${SEARCHED}) c
    JOIN sessions s ON s.id = c.session_id JOIN workers w ON w.id = s.worker_id
    WHERE true ${cwd ? sql`AND starts_with(${storableText(cwd)} || '/', c.workspace || '/')` : empty}
      ${session ? sql`AND s.name = ${storableText(session)}` : empty}
    GROUP BY s.id, w.machine ORDER BY 2 DESC, max(c.id) DESC LIMIT ${SESSIONS_LISTED}`);
  // The same path on another machine is another folder.
  const sessions = found.filter(({ isHere }) => isHere === found[0]?.isHere);
  const prompts = (await Promise.all(sessions.map(({ id }) => promptsOf(id)))).flat();
  return [...new Map(prompts.map((prompt) => [prompt.id, prompt])).values()]
    .sort((one, other) => other.id.localeCompare(one.id))
    .slice(0, PROMPTS_LISTED);
}
