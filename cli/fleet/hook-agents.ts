import { listOf } from "@/lib/domain/common/wording";
import { installEverywhere } from "../agents/coverage";
import { tell } from "../terminal";
import { findAgents } from "./find-agents";
import { trustCodexHooks } from "./trust-codex";

/** Hooks every agent of this user. One that would skip its hook is an error, as nobody is there to notice. */
export function hookAgents(): void {
  for (const { agent, path } of installEverywhere()) if (agent === "codex") trustCodexHooks(path);
  const found = findAgents(process.cwd()).filter(({ present }) => present);
  const skipping = found.flatMap(({ title, hooked }) => (hooked ? [] : [title]));
  if (skipping.length > 0) {
    throw new Error(`${listOf(skipping)} would skip Caper's hook, so nothing was started. \`caper doctor\` says why.`);
  }
  const titles = found.map(({ title }) => title);
  tell(titles.length > 0 ? `hooked ${listOf(titles)}` : "found no coding agent to hook; `caper run` and the SDKs work");
}
