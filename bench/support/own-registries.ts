import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative } from "node:path";
import { isWithin } from "@/lib/domain/common/paths";
import type { CaperOptions } from "@/tests/support/caper";
import { registrySettings } from "@/worker/host/gate/registries";

/** Gives a Caper with a fixture HOME the registries, certificates and proxy of whoever runs the benchmark. */
export function ownRegistries(): Required<Pick<CaperOptions, "env" | "homeFiles">> {
  const { env, files } = registrySettings();
  const proxies = Object.entries(process.env).filter(([name]) => /^(?:https?|all|no)_proxy$/i.test(name));
  const own = files.filter((path) => isWithin(path, homedir()) && !path.endsWith("init.d"));
  return {
    env: { ...env, ...Object.fromEntries(proxies), RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup") },
    homeFiles: Object.fromEntries(own.map((path) => [relative(homedir(), path), readFileSync(path, "utf8")])),
  };
}
