import { createHash } from "node:crypto";
import { join } from "node:path";
import { readJson, writeJson } from "@/lib/machine/files";
import { caperHome } from "@/lib/machine/home";
import { type Connection, resolveConnection } from "@/sdk/connection";
import { send } from "@/sdk/transport";

/** In CAPER_HOME, which no command and no gated tool can read. */
export function promptKeyFile(): string {
  return join(caperHome(), "prompt-key.json");
}

function markOf({ url, token }: Connection): string {
  return createHash("sha256").update(`${url} ${token}`).digest("hex");
}

export async function enablePrompts(reviewer: Connection): Promise<void> {
  const agent = resolveConnection();
  if (agent.url !== reviewer.url) throw new Error(`This machine's agents use another server, ${agent.url}.`);
  const call = { method: "POST", path: "/api/v1/prompt-keys", body: { agentToken: agent.token } } as const;
  const { key } = await send<{ key: string }>(reviewer, call);
  writeJson(promptKeyFile(), { key, agent: markOf(agent) });
}

/** The key goes only to the server, and with the agent token, that it was made for. */
export function promptKeyFor(agent: Connection): string | undefined {
  const saved = readJson(promptKeyFile());
  return saved?.agent === markOf(agent) ? String(saved.key) : undefined;
}

/** The machine's agent token has been replaced since. */
export function hasOutdatedPromptKey(url: string): boolean {
  const agent = readJson(promptKeyFile()) && resolveConnection();
  return agent?.url === url && promptKeyFor(agent) === undefined;
}
