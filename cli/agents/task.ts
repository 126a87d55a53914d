import { randomUUID } from "node:crypto";
import { closeSync, constants, existsSync, fstatSync, openSync, readSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { isRecord, readJson, writeJson } from "@/lib/machine/files";
import { caperHome } from "@/lib/machine/home";
import { listOf, textOf } from "./agent";
import { filesIn, valueAt } from "./settings-files";

/** The last prompt is often only "go on", so the ones before it count too. */
const KEPT_PROMPTS = 3;
const MAX_PROMPT_LENGTH = 1500;
const MAX_TRANSCRIPT_BYTES = 8 * 1024 * 1024;
const KEPT_MS = 7 * 24 * 60 * 60_000;

/** Agents put text of their own into the user's turns. It must not pass for what the user asked. */
function usersWords(text: string): string {
  const query = /^\s*<user_query>(.*)<\/user_query>\s*$/s.exec(text)?.[1] ?? text;
  const own = query
    .replace(/<system-reminder>.*?<\/system-reminder>/gs, "")
    .replace(/\0|\p{Cs}/gu, "")
    .trim();
  if (/^(<[a-z]+[-_][\w-]+[ >]|# AGENTS\.md|\[Request interrupted)/.test(own)) return "";
  return own.length > MAX_PROMPT_LENGTH ? `${[...own].slice(0, MAX_PROMPT_LENGTH).join("")}…` : own;
}

function promptFile(session: string): string {
  return join(caperHome(), "prompts", `${Buffer.from(session).toString("base64url").slice(0, 200)}.json`);
}

/** What the prompt hook has kept of a conversation. */
export interface Conversation {
  prompts: string[];
  /** The id of the user's last prompt, and the folder in which it was given. */
  turn?: string;
  project?: string;
  /** A skill that it has loaded, whose own hooks may be at work from then on. */
  skill?: string;
}

export function savedConversation(session: string | undefined): Conversation {
  try {
    const saved = session ? readJson(promptFile(session)) : undefined;
    const [turn, project, skill] = [saved?.turn, saved?.project, saved?.skill].map(textOf);
    return { prompts: listOf(saved?.prompts).map(String), turn, project, skill };
  } catch {
    return { prompts: [] };
  }
}

export function rememberPrompt(session: string, prompt: string, project: string | undefined): void {
  const [saved, words] = [savedConversation(session), usersWords(prompt)];
  // Caper's hook may be in two settings files.
  const isNew = words !== "" && words !== saved.prompts.at(-1);
  const prompts = isNew ? [...saved.prompts, words].slice(-KEPT_PROMPTS) : saved.prompts;
  // What the agent itself puts into the user's turn, such as a job's result, starts no new one.
  const turn = (words || prompt.trim() === "" ? undefined : saved.turn) ?? randomUUID();
  writeJson(promptFile(session), { ...saved, prompts, turn, project });
  for (const path of filesIn(dirname(promptFile(session)), ".json")) {
    if (statSync(path).mtimeMs < Date.now() - KEPT_MS) rmSync(path);
  }
}

export function rememberSkill(session: string, skill: string): void {
  writeJson(promptFile(session), { ...savedConversation(session), skill });
}

function readTail(path: string): string {
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const { size } = fstatSync(file);
    const tail = Buffer.alloc(Math.min(size, MAX_TRANSCRIPT_BYTES));
    return tail.toString("utf8", 0, readSync(file, tail, 0, tail.length, size - tail.length));
  } finally {
    closeSync(file);
  }
}

function parseOrSkip(text: string): unknown[] {
  try {
    return [JSON.parse(text)];
  } catch {
    // The tail starts within a line, and the last line may still be being written.
    return [];
  }
}

/** Covers the agents' records. Tool results also come in the user's turns, but never as plain text. */
function promptIn(record: unknown): string {
  const entry = valueAt(record, "payload") ?? record;
  if (!isRecord(entry) || entry.isMeta || entry.isSidechain || entry.isCompactSummary) return "";
  if (entry.type === "user_message") return usersWords(String(entry.message));
  if (entry.type !== "user" && entry.role !== "user") return "";
  const parts = listOf(valueAt(entry, "message", "content") ?? entry.content);
  const texts = parts.map((part) => valueAt(part, "text") ?? part).filter((part) => typeof part === "string");
  return texts.map(usersWords).filter(Boolean).join("\n");
}

/** The records near a transcript's end whose line has this text. */
export function transcriptRecords(path: string, text: string): unknown[] {
  if (!existsSync(path)) return [];
  const lines = readTail(path).split("\n");
  return lines.filter((line) => line.includes(text)).flatMap(parseOrSkip);
}

function transcriptPrompts(path: string): string[] {
  const text = readTail(path);
  const messages = valueAt(parseOrSkip(text)[0], "messages");
  const records = messages
    ? listOf(messages)
    : text
        .split("\n")
        .filter((line) => line.includes('"user'))
        .flatMap(parseOrSkip);
  return records.map(promptIn).filter(Boolean);
}

export interface Task {
  task?: string;
  taskByAgent?: boolean;
}

/** The user's recent requests, oldest first, from the prompt hook or else the transcript, which the agent can write to. */
export function findTask({ prompts: saved }: Conversation, transcript: string | undefined): Task {
  try {
    const prompts = saved.length === 0 && transcript ? transcriptPrompts(transcript) : saved;
    const recent = prompts.filter((prompt, index) => prompt !== prompts[index + 1]).slice(-KEPT_PROMPTS);
    return recent.length === 0 ? {} : { task: recent.join("\n\n"), taskByAgent: saved.length === 0 };
  } catch {
    // Without a task nothing was asked for, which errs towards holding.
    return {};
  }
}
