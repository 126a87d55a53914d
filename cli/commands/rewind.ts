import { hostname } from "node:os";
import type { CommandObject } from "@/lib/domain/command";
import type { Prompt, PromptList } from "@/lib/domain/rewind";
import { can } from "@/lib/domain/roles";
import { CaperClient } from "@/sdk/client";
import { type Connection, resolveConnection } from "@/sdk/connection";
import { EXIT_CODES } from "@/sdk/outcome";
import { send } from "@/sdk/transport";
import { localTime } from "../display/command-table";
import { effectReport } from "../display/effect-report";
import { hasKeyboard, Keyboard, say } from "../review/keyboard";
import { proveReviewer, serverUrl } from "../review/sign-in";
import { oneLine, print, printJson, table, visible } from "../terminal";
import type { Arguments } from "../usage/arguments";

const PREVIEW_SECONDS = 600;

async function asReviewer(keyboard: Keyboard | undefined): Promise<Connection> {
  const own = resolveConnection({});
  if (can((await new CaperClient(own).status()).caller.role, "undo")) return own;
  if (keyboard) return proveReviewer(keyboard, serverUrl());
  throw new Error(
    "A rewind is for reviewers and admins. Run this at a terminal, or set CAPER_TOKEN to a reviewer's token.",
  );
}

async function listPrompts(connection: Connection, session: string | undefined): Promise<Prompt[]> {
  const query = new URLSearchParams({ cwd: process.cwd(), machine: hostname(), ...(session && { session }) });
  return (await send<PromptList>(connection, { method: "GET", path: `/api/v1/prompts?${query}` })).prompts;
}

function promptTable(prompts: Prompt[]): string {
  if (prompts.length === 0) return "No agent has worked in this folder lately.";
  const rows = prompts.map(({ at, session, commands, text }, index) => [
    `${index + 1}`,
    localTime(at),
    oneLine(session ?? "(default)", 20),
    `${commands}`,
    oneLine(text ?? "(no task)", 70),
  ]);
  const listed = table([["NUMBER", "TIME", "SESSION", "COMMANDS", "PROMPT"], ...rows]);
  return `${listed}\n\n\`caper rewind NUMBER\` shows what going back to before that prompt would change.`;
}

async function idOf(connection: Connection, chosen: string, session: string | undefined): Promise<string> {
  if (!/^\d{1,4}$/.test(chosen)) return chosen;
  const prompt = (await listPrompts(connection, session))[Number(chosen) - 1];
  if (!prompt) throw new Error(`There is no prompt number ${chosen} here. \`caper rewind\` lists them.`);
  return prompt.id;
}

function describeEnd({ id, state, reason, url }: CommandObject): string {
  if (state === "committed") return `Rewound. \`caper undo ${id}\` takes the rewind back.`;
  if (state === "held") return `Nothing has changed yet. Commit the rewind at ${url}, or run this again with --yes.`;
  return `Not rewound. ${visible(reason ?? "")}`;
}

async function rewind({ values, positionals }: Arguments<"rewind">, keyboard: Keyboard | undefined): Promise<number> {
  const [chosen, ...more] = positionals;
  if (more.length > 0) throw new Error("Give one prompt's number, or one command's id.");
  const connection = await asReviewer(keyboard);
  if (chosen === undefined) {
    const prompts = await listPrompts(connection, values.session);
    if (values.json) printJson({ prompts });
    else print(promptTable(prompts));
    return 0;
  }
  const client = new CaperClient(connection);
  const path = `/api/v1/commands/${encodeURIComponent(await idOf(connection, chosen, values.session))}/rewind`;
  let command = await send<CommandObject>(connection, { method: "POST", path, body: {}, waitSeconds: PREVIEW_SECONDS });
  const { id, reportHash, state } = command;
  if (!values.json) print(`${effectReport(command, await client.report(id), { diffs: true, all: false })}\n`);
  if (state === "held" && reportHash && (values.yes || keyboard)) {
    if (!values.yes) say("Rewind these files? [y] yes  [n] no");
    const isWanted = values.yes || (await keyboard?.key(["y", "n"])) === "y";
    await client.decide(id, { verdict: isWanted ? "commit" : "rollback", reportHash });
    command = await client.wait(id, { untilHeld: true });
  }
  if (values.json) printJson(command);
  else print(describeEnd(command));
  return command.state === "committed" ? 0 : command.state === "held" ? EXIT_CODES.pending : EXIT_CODES.rolledBack;
}

export async function main(args: Arguments<"rewind">): Promise<number> {
  const keyboard = hasKeyboard() ? new Keyboard() : undefined;
  try {
    return await rewind(args, keyboard);
  } finally {
    keyboard?.close();
  }
}
