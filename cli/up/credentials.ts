import { hostname } from "node:os";
import { join } from "node:path";
import { readJson, writeJson } from "@/lib/machine/files";
import { caperHome } from "@/lib/machine/home";
import { createToken, isTokenValid } from "@/lib/server/team/tokens";
import { clientFile, saveConnection } from "@/sdk/connection";
import { tell } from "../terminal";

function readOrNothing(path: string): Record<string, unknown> {
  try {
    return readJson(path) ?? {};
  } catch {
    // These files are about to be written anew.
    return {};
  }
}

async function keepOrCreate(saved: unknown, role: "agent" | "worker"): Promise<string> {
  return typeof saved === "string" && (await isTokenValid(saved))
    ? saved
    : createToken({ role, name: `${hostname()} ${role}` });
}

function tokensFile(): string {
  return join(caperHome(), "tokens.json");
}

/** The built-in worker's token: a new one, if the last is refused. */
export async function renewWorkerToken(): Promise<string> {
  const saved = readOrNothing(tokensFile());
  const worker = await keepOrCreate(saved.worker, "worker");
  if (worker !== saved.worker) {
    writeJson(tokensFile(), { ...saved, worker });
    tell("the built-in worker's token was revoked or replaced, so it has a new one.");
  }
  return worker;
}

/** Writes `client.json` for this machine's agents, and returns its worker's token. Tokens last until they are revoked. */
export async function provideCredentials(url: string): Promise<string> {
  const [saved, client] = [readOrNothing(tokensFile()), readOrNothing(clientFile())];
  const agent = await keepOrCreate(saved.agent, "agent");
  const worker = await keepOrCreate(saved.worker, "worker");
  writeJson(tokensFile(), { agent, worker });
  if (client.token !== undefined && client.token !== saved.agent) {
    const kept = join(caperHome(), "client.previous.json");
    writeJson(kept, client);
    tell(`client.json now names this machine's server. What \`caper login\` had saved is in ${kept}.`);
  }
  saveConnection({ url, token: agent });
  return worker;
}
