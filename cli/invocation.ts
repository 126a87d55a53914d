import { realpathSync } from "node:fs";
import { join } from "node:path";
import { installRoot } from "@/lib/machine/install-root";
import { findProgram } from "@/lib/machine/processes";
import { quote } from "@/sdk/shell-quote";

export function cliPath(): string {
  return join(installRoot(), "bin/caper");
}

/** What a person types to start this CLI. */
export function cliName(): string {
  const onPath = findProgram("caper");
  return onPath && realpathSync(onPath) === realpathSync(cliPath()) ? "caper" : quote(cliPath());
}
