import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { caperHome } from "@/lib/machine/home";
import { installRoot } from "@/lib/machine/install-root";

const START_TIMEOUT_MS = 5000;

export function relayFolder(home = caperHome()): string {
  return join(home, "relay");
}

/** When `bin/relay` found no resident process, starts one for the next call. Without one, calls are only slower. */
export async function startResident(): Promise<void> {
  const { CAPER_RELAY_OWNER, CAPER_RESIDENT, SANDBOX_RUNTIME, CODEX_TOOL_CALL_ID } = process.env;
  // One that started inside an agent's sandbox would keep other calls in it.
  const mayBeConfined = SANDBOX_RUNTIME || CODEX_TOOL_CALL_ID;
  if (!CAPER_RELAY_OWNER || CAPER_RESIDENT === "0" || mayBeConfined || process.platform !== "linux") return;
  try {
    const child = spawn(process.execPath, [join(installRoot(), "dist/resident.cjs")], {
      cwd: "/",
      env: { ...process.env, CAPER_HOME: caperHome(), CAPER_URL: undefined, CAPER_TOKEN: undefined },
      detached: true,
      stdio: ["ignore", "ignore", "ignore", "pipe"],
    });
    child.on("error", () => undefined).unref();
    const [, , , readiness] = child.stdio;
    if (readiness) await once(readiness, "close", { signal: AbortSignal.timeout(START_TIMEOUT_MS) });
  } catch {
    // The caller goes on in this process.
  }
}
