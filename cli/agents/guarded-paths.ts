import { homedir } from "node:os";
import { join } from "node:path";
import { caperHome } from "@/lib/machine/home";
import { installRoot } from "@/lib/machine/install-root";

/** For an agent's own deny rules. The usual home is written with `~`, so that managed settings fit every user. */
export function guardedPaths(): { home: string; program: string[] } {
  return {
    home: caperHome() === join(homedir(), ".caper") ? "~/.caper" : caperHome(),
    program: ["bin", "dist"].map((name) => join(installRoot(), name)),
  };
}
