import { setTimeout as sleep } from "node:timers/promises";
import type { CommandList } from "@/lib/domain/command";
import { send } from "@/sdk/transport";
import { tell } from "../terminal";
import type { Identity } from "./identity";

/** For a verdict that is on its way. */
const SETTLE_MS = 15_000;

/** Once the agent has ended: waits for its verdicts to be carried out, and up to `lingerMs` for people to give them. */
export async function linger(
  { url, agentToken: token }: Identity,
  lingerMs: number,
  signal: AbortSignal,
): Promise<void> {
  const patientUntil = Date.now() + lingerMs;
  // Counted from when the end of patience is seen, which for a suspended machine is long after it.
  let deadline: number | undefined;
  let hasTold = false;
  while (!signal.aborted) {
    if (Date.now() >= patientUntil) deadline ??= Date.now() + SETTLE_MS;
    if (deadline !== undefined && Date.now() > deadline) return;
    const path = "/api/v1/commands?open=true&limit=500";
    const open = await send<CommandList>({ url, token }, { method: "GET", path, signal }).catch(() => undefined);
    const awaited = open?.commands.filter(({ state, background }) => {
      if (state === "running" && background) return false;
      return deadline === undefined || (state !== "held" && state !== "running");
    });
    if (awaited?.length === 0) return;
    const held = awaited?.find(({ state }) => state === "held");
    if (held && !hasTold) tell(`waiting up to ${lingerMs / 1000} s for a reviewer: ${held.url}`);
    hasTold ||= held !== undefined;
    await sleep(held ? 1000 : 200, undefined, { signal }).catch(() => undefined);
  }
}
