import { rmSync } from "node:fs";
import { listOf } from "@/lib/domain/common/wording";
import { agentCoverage, installEverywhere } from "../agents/coverage";
import { relayFolder } from "../agents/resident/start";
import { tell } from "../terminal";
import { trustCodexHooks } from "./trust-codex";

/** Hooks every agent of this user. One that would skip its hook is an error, as nobody is there to notice. */
export function hookAgents(): void {
  for (const { agent, path } of installEverywhere()) if (agent === "codex") trustCodexHooks(path);
  const found = agentCoverage(process.cwd()).filter(({ present }) => present);
  for (const { title, hooked, problem = "`caper doctor` says why" } of found) {
    if (hooked.length === 0) throw new Error(`${title} would skip Caper's hook, so nothing was started: ${problem}.`);
  }
  const titles = found.map(({ title }) => title);
  tell(titles.length > 0 ? `hooked ${listOf(titles)}` : "found no coding agent to hook; `caper run` and the SDKs work");
}

/** The hooks' resident process ends when its folder is gone. The hooks themselves stay, and so fail closed. */
export function endResident(): void {
  rmSync(relayFolder(), { recursive: true, force: true });
}
