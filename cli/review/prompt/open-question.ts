import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { CommandObject } from "@/lib/domain/command";
import type { PromptAnswer } from "@/lib/domain/review/prompt";
import { readJson, writeJson } from "@/lib/machine/files";
import { caperHome } from "@/lib/machine/home";
import { resolveConnection } from "@/sdk/connection";
import { send } from "@/sdk/transport";
import { promptKeyFor } from "./key";

/**
 * A question that stands in an agent's prompt. The hook's answer is kept in the transcript, which the model can read,
 * so it carries only the name of this record, and the grant stays in CAPER_HOME.
 */
export interface OpenQuestion {
  commandId: string;
  reportHash: string;
  grant: string;
  expiresAt: string;
  /** Where the agent will write down a no: its transcript, from this byte on, under the id of its call. */
  transcript: string;
  offset: number;
  callId: string;
  agentPid: number;
}

const folder = (): string => join(caperHome(), "questions");

function fileOf(name: string): string {
  return join(folder(), `${encodeURIComponent(name)}.json`);
}

export function saveQuestion(question: OpenQuestion): string {
  const name = randomBytes(8).toString("hex");
  writeJson(fileOf(name), question);
  return name;
}

export function readQuestion(name: string): OpenQuestion | undefined {
  return readJson(fileOf(name)) as OpenQuestion | undefined;
}

export function openQuestions(): string[] {
  const files = existsSync(folder()) ? readdirSync(folder()) : [];
  return files.flatMap((file) => /^(\w+)\.json$/.exec(file)?.[1] ?? []);
}

export function dropQuestion(name: string): void {
  rmSync(fileOf(name), { force: true });
}

/** Sends the person's answer, and gives the command as it then is. A first approval settles nothing. */
export async function answerQuestion(
  name: string,
  id: string,
  answer: Pick<PromptAnswer, "verdict" | "comment">,
): Promise<{ command: CommandObject; isSettled: boolean }> {
  const agent = resolveConnection();
  const [question, key] = [readQuestion(name), promptKeyFor(agent)];
  if (question?.commandId !== id || !key) throw new Error("This question is no longer open.");
  dropQuestion(name);
  const body: PromptAnswer = { ...answer, key, grant: question.grant };
  const path = `/api/v1/commands/${encodeURIComponent(id)}/answer`;
  const command = await send<CommandObject>(agent, { method: "POST", path, body });
  return { command, isSettled: command.state !== "held" || command.reportHash !== question.reportHash };
}
