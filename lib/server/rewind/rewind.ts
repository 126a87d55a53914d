import type { CommandObject } from "@/lib/domain/command";
import { listOf } from "@/lib/domain/common/wording";
import { REWIND_TOOL } from "@/lib/domain/rewind";
import type { State } from "@/lib/domain/states";
import { authorize, type Caller } from "../auth/caller";
import { findCommand, visibleTo } from "../commands/record";
import { submitCommand } from "../commands/submit";
import { requireOnline } from "../commands/undo";
import { waitForCommand } from "../commands/wait";
import { db } from "../db";
import { query, sql } from "../db/sql";
import { ALLOWED_EVENT } from "../network/traffic";
import { Problem } from "../problem";
import { inConversation, promptsOf } from "./prompts";

const MAX_COMMANDS = 5000;
const MAX_NOTES = 20;
const LABEL_LENGTH = 60;

interface Later {
  id: string;
  state: State;
  command: string;
  tool: string | null;
  workspace: string | null;
  cleared: boolean;
  isCall: boolean;
  /** Where it was let through to write. */
  destinations: string[];
}

function quoted(text: string): string {
  const characters = [...text.trim().replace(/\s+/g, " ")];
  return `"${characters.slice(0, LABEL_LENGTH).join("")}${characters.length > LABEL_LENGTH ? "…" : ""}"`;
}

/** What the session has finished since that command was submitted, or has yet to finish. The latest comes first. */
function laterCommands(sessionId: string, firstId: string): Promise<Later[]> {
  return query<Later>(sql`
    SELECT id, state, left(command, 200) AS command, tool, workspace, cleared, call_hash IS NOT NULL AS "isCall",
      ARRAY(
        SELECT DISTINCT data::json->>'destination' FROM audit_events
        WHERE command_id = c.id AND kind = ${ALLOWED_EVENT}
          AND data::json->>'access' IS DISTINCT FROM 'read' AND data::json->>'via' IS DISTINCT FROM 'listen'
      ) AS destinations
    FROM commands c
    WHERE ${inConversation(sessionId)}
      AND (id >= ${firstId} OR finished_at > (SELECT created_at FROM commands WHERE id = ${firstId}))
    ORDER BY finished_at DESC NULLS FIRST, id DESC LIMIT ${MAX_COMMANDS + 1}`);
}

function beyondReach({ state, command, tool, cleared, isCall, destinations }: Later): string[] {
  const label = quoted(command);
  const isOpen = state === "queued" || state === "running" || state === "scoring" || state === "held";
  return [
    ...(destinations.length > 0 ? [`What ${label} sent to ${listOf(destinations)} cannot be taken back.`] : []),
    ...(isCall && cleared && !/^\S+ https?:/i.test(command)
      ? [`What ${label} did on its MCP server cannot be taken back.`]
      : []),
    ...(state === "failed" && cleared && !isCall
      ? [`The files of ${label} came out other than reviewed, and stay.`]
      : []),
    ...(isOpen && tool !== REWIND_TOOL
      ? [`${label} is still ${state}, and may yet change files. Cancel it if it should not.`]
      : []),
  ];
}

/**
 * Makes the rewind as a command of the session, which is held: its report is the preview, a reviewer's commit applies
 * it whole or not at all, and undoing it takes the rewind back. `id` is any command that followed the prompt.
 */
export async function previewRewind(caller: Caller, id: string, seconds = 60): Promise<CommandObject> {
  authorize(caller, "undo");
  const { sessionId, workerId, workspace } = visibleTo(caller, await findCommand(id));
  const prompt = (await promptsOf(sessionId)).findLast((one) => one.id <= id);
  const later = prompt ? await laterCommands(sessionId, prompt.id) : [];
  // An edit that the agent's tool has just made may not be on record yet. The worker knows.
  const committed = later.filter(
    ({ state, cleared, isCall }) => !isCall && (state === "committed" || (state === "committing" && cleared)),
  );
  const cwd = workspace ?? committed.at(-1)?.workspace;
  if (!prompt || !cwd || committed.length === 0) {
    throw new Problem("wrong-state", "Nothing has been committed since that prompt, so there is nothing to rewind.", {
      id,
    });
  }
  if (later.length > MAX_COMMANDS) {
    throw new Problem(
      "invalid-request",
      `A rewind takes back at most ${MAX_COMMANDS} commands. Choose a later prompt.`,
      { id },
    );
  }
  await requireOnline(workerId, id);
  const notes = later.toReversed().flatMap(beyondReach);
  const more = notes.length > MAX_NOTES ? [`There are ${notes.length - MAX_NOTES} more like these.`] : [];
  const commands = committed.map((one) => ({ id: one.id, label: quoted(one.command) }));
  const rewindId = await submitCommand(caller, {
    command: `Rewind to before ${prompt.text ? quoted(prompt.text) : `the command ${prompt.id}`}`,
    cwd,
    session: (await db.agentSession.findUniqueOrThrow({ where: { id: sessionId } })).name,
    assignment: { workerId, sessionId },
    // So that a later rewind from any session of the conversation takes this one back too.
    turn: REWIND_TOOL,
    errand: { tool: REWIND_TOOL, effect: { kind: "rewind", commands, notes: [...notes.slice(0, MAX_NOTES), ...more] } },
  });
  const rewind = await waitForCommand(caller, rewindId, { seconds, seen: "" });
  if (rewind.state === "failed")
    throw new Problem("undo-failed", rewind.reason ?? "The rewind failed.", { id: rewindId });
  return rewind;
}
