import { createReadStream, existsSync } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { parseJson } from "@/lib/domain/common/json";
import { isRecord } from "@/lib/machine/files";
import { processIdentity } from "@/lib/machine/processes";
import { answerQuestion, dropQuestion, type OpenQuestion, readQuestion } from "./open-question";

const POLL_MS = 300;
const MAX_COMMENT = 4000;

/** The transcript's record of how the call ended, once there is one. */
async function resultOf({ transcript, offset, callId }: OpenQuestion): Promise<Record<string, unknown> | undefined> {
  const added = existsSync(transcript) ? await text(createReadStream(transcript, { start: offset })) : "";
  return added
    .split("\n")
    .filter((line) => line.includes(`"tool_use_id":${JSON.stringify(callId)}`))
    .map((line) => parseJson(line))
    .filter(isRecord)
    .find(({ type }) => type === "user");
}

/** Rolls the hold back if the user has said no. False while the question still stands. */
export async function settleQuestion(name: string): Promise<boolean> {
  const question = readQuestion(name);
  if (!question) return true;
  const isOver = !processIdentity(question.agentPid) || Date.now() > Date.parse(question.expiresAt);
  const result = await resultOf(question);
  if (result?.toolDenialKind === "user-rejected") {
    const comment = typeof result.userFeedback === "string" ? result.userFeedback.slice(0, MAX_COMMENT) : undefined;
    // Someone may have decided first. If the app is away, the hold stays in the queue.
    await answerQuestion(name, question.commandId, { verdict: "rollback", comment }).catch(() => undefined);
  }
  if (result || isOver) dropQuestion(name);
  return result !== undefined || isOver;
}

/** No hook fires on a no, so a process of its own waits for one. */
export async function watchForRefusal(name: string): Promise<void> {
  while (!(await settleQuestion(name))) await sleep(POLL_MS);
}
