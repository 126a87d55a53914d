import { existsSync, rmSync } from "node:fs";
import { messageOf } from "@/lib/domain/common/errors";
import { can } from "@/lib/domain/roles";
import { CaperClient } from "@/sdk/client";
import { type Connection, clientFile, resolveConnection } from "@/sdk/connection";
import { CaperError } from "@/sdk/errors";
import { oneLine, visible } from "../terminal";
import { type Keyboard, say } from "./keyboard";
import { type LockedToken, readLocked, reviewerFile, saveLocked, unlock } from "./locked-token";
import { enablePrompts, hasOutdatedPromptKey, promptKeyFile } from "./prompt/key";

const MIN_PASSPHRASE = 10;
const ATTEMPTS = 3;

/** The server that this machine's agents use, or on a machine with none, the one that was signed in to. */
export function serverUrl(given?: string): string {
  const address = given && (given.includes("://") ? given : `https://${given}`);
  const isJoined = process.env.CAPER_URL || existsSync(clientFile());
  const url = address || (isJoined ? undefined : readLocked()?.url);
  if (!url && !isJoined)
    throw new Error("No server is known here. Name one: caper review --url https://caper.example.com");
  // Only the address is wanted.
  return resolveConnection({ url, token: "-" }).url;
}

async function ask(keyboard: Keyboard, prompt: string): Promise<string> {
  const line = await keyboard.line(prompt, { secret: true });
  if (!line) throw new Error("Nothing was entered, so you are not signed in.");
  return line;
}

async function choosePassphrase(keyboard: Keyboard): Promise<string> {
  for (;;) {
    const chosen = await ask(keyboard, `Choose a passphrase of at least ${MIN_PASSPHRASE} characters: `);
    if ([...chosen].length < MIN_PASSPHRASE) say("That is too short.");
    else if (chosen === (await ask(keyboard, "Type it again: "))) return chosen;
    else say("The two differ.");
  }
}

async function offerPrompts(reviewer: Connection): Promise<void> {
  await enablePrompts(reviewer).then(
    () => say("Claude Code will put your own agent's holds to you in its prompt."),
    (error) => say(`Holds will not appear in an agent's prompt. ${visible(messageOf(error))}`),
  );
}

/** The proof is a token from the dashboard. A terminal is none, since agents use them too. */
export async function signIn(keyboard: Keyboard, url: string, { prompts = true } = {}): Promise<Connection> {
  say(`To decide in a terminal, sign in once. Create a token at ${url}/terminal`);
  const connection = resolveConnection({ url, token: await ask(keyboard, "Paste it here: ") });
  const { caller } = await new CaperClient(connection).status();
  if (!can(caller.role, "decide")) {
    throw new Error(`This token's role is ${caller.role}, which cannot decide. Nothing was saved.`);
  }
  saveLocked(connection, caller.name, await choosePassphrase(keyboard));
  rmSync(promptKeyFile(), { force: true });
  if (prompts) await offerPrompts(connection);
  say(`Signed in as ${oneLine(caller.name)}.`);
  return connection;
}

async function askForPassphrase(keyboard: Keyboard, saved: LockedToken): Promise<Connection> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const connection = unlock(saved, await ask(keyboard, `Passphrase for ${oneLine(saved.name)}: `));
    if (connection) return connection;
    say("That is not the passphrase.");
  }
  throw new Error("You are not signed in. If the passphrase is lost, `caper review --sign-in` sets a new one.");
}

/** A reviewer's token for this process alone: by their passphrase, or the first time by signing in. */
export async function proveReviewer(keyboard: Keyboard, url: string): Promise<Connection> {
  const saved = readLocked();
  if (saved?.url !== url) return signIn(keyboard, url);
  const connection = await askForPassphrase(keyboard, saved);
  await new CaperClient(connection).status().catch((error) => {
    if (!(error instanceof CaperError && error.status === 401)) throw error;
    throw new Error("This sign-in was revoked. `caper review --sign-in` makes a new one.");
  });
  if (hasOutdatedPromptKey(url)) await offerPrompts(connection);
  return connection;
}

export function signOut(): void {
  for (const file of [reviewerFile(), promptKeyFile()]) rmSync(file, { force: true });
}
