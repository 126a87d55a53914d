import { spawn } from "node:child_process";
import { statSync } from "node:fs";
import type { CommandObject, CommandReport } from "@/lib/domain/command";
import type { Grant } from "@/lib/domain/review/prompt";
import { resolveConnection } from "@/sdk/connection";
import { send } from "@/sdk/transport";
import { cliPath } from "../../invocation";
import { briefOf } from "../brief";
import { promptKeyFor } from "./key";
import { openQuestions, saveQuestion } from "./open-question";
import { otherAnswerer } from "./other-answerers";
import { settleQuestion } from "./refusal";

const PATIENCE_MS = 3000;
/** A later hold then comes back to the agent at once, and is asked about in its turn. */
const UNTIL_HELD = "--until-held";

export interface PromptedWait {
  /** More arguments for `caper wait ID`. */
  args: string[];
  /** If there is one, running that line approves the hold, so the hook must ask the user with this text. */
  question?: string;
}

/** Claude Code shows eleven lines of it. */
function questionOf(command: CommandObject, report: CommandReport, { needsSecondReviewer }: Grant): string {
  const approval = command.hold === "connection" ? "allows the connection once" : "commits it";
  const yes = needsSecondReviewer ? "is the first of two approvals" : approval;
  return [
    `Caper holds this for your review. Yes ${yes}. No rolls it back.`,
    ...briefOf(command, report).slice(0, 9),
    `Diffs and output: ${command.url}`,
  ].join("\n");
}

async function ask(id: string, input: Record<string, unknown>): Promise<PromptedWait> {
  const agent = resolveConnection();
  const key = promptKeyFor(agent);
  const { cwd, transcript_path: transcript, tool_use_id: callId } = input;
  if (!key || typeof transcript !== "string" || typeof callId !== "string") return { args: [] };
  if (otherAnswerer(String(cwd))) return { args: [] };
  // The model may come back before the no that it has just been told is on record.
  await Promise.all(openQuestions().map(settleQuestion));

  const [path, signal] = [`/api/v1/commands/${encodeURIComponent(id)}`, AbortSignal.timeout(PATIENCE_MS)];
  const command = await send<CommandObject>(agent, { method: "GET", path, signal });
  if (command.state !== "held") return { args: [UNTIL_HELD] };
  const report = await send<CommandReport>(agent, { method: "GET", path: `${path}/report`, signal });
  const grant = await send<Grant>(agent, { method: "POST", path: `${path}/grant`, body: { key }, signal });
  if (grant.reportHash !== command.reportHash) return { args: [UNTIL_HELD] };

  const name = saveQuestion({
    ...{
      commandId: id,
      reportHash: grant.reportHash,
      grant: grant.grant,
      expiresAt: grant.expiresAt,
      transcript,
      callId,
    },
    offset: statSync(transcript, { throwIfNoEntry: false })?.size ?? 0,
    agentPid: Number(process.env.CLAUDE_PID),
  });
  const options = { stdio: "ignore", detached: true, env: { ...process.env } } as const;
  const watcher = spawn(process.execPath, [cliPath(), "review", "--watch-prompt", name], options);
  watcher.on("error", () => undefined).unref();
  return { args: ["--grant", name, UNTIL_HELD], question: questionOf(command, report, grant) };
}

/** For the hook, when the agent runs `caper wait ID`. Any refusal or fault leaves the hold to the queue. */
export function promptForHold(id: string, input: Record<string, unknown>): Promise<PromptedWait> {
  return ask(id, input).catch(() => ({ args: [] }));
}
