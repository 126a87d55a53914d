import { setTimeout as sleep } from "node:timers/promises";
import type { CommandList } from "@/lib/domain/command";
import { send } from "@/sdk/transport";
import { tell } from "../terminal";
import type { Identity } from "./identity";

/** For a verdict that is on its way. */
const SETTLE_MS = 10_000;

/** Once the agent has ended: waits for its verdicts to be carried out, and up to `lingerMs` for people to give them. */
export async function linger(
  { url, agentToken: token }: Identity,
  lingerMs: number,
  signal: AbortSignal,
): Promise<void> {
  const start = Date.now();
  let hasTold = false;
  while (!signal.aborted && Date.now() - start < lingerMs + SETTLE_MS) {
    const path = "/api/v1/commands?open=true&limit=500";
    const open = await send<CommandList>({ url, token }, { method: "GET", path, signal }).catch(() => undefined);
    const isPatient = Date.now() - start < lingerMs;
    const awaited = open?.commands.filter(({ state, background }) =>
      state === "held" || state === "running" ? isPatient && !(background && state === "running") : true,
    );
    if (awaited ? awaited.length === 0 : !isPatient) return;
    const held = awaited?.find(({ state }) => state === "held");
    if (held && !hasTold) tell(`waiting up to ${lingerMs / 1000} s for a reviewer: ${held.url}`);
    hasTold ||= held !== undefined;
    await sleep(held ? 1000 : 200, undefined, { signal }).catch(() => undefined);
  }
}
