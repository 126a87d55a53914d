import { spawn } from "node:child_process";
import { once } from "node:events";
import { inRoot } from "./inputs";

export const NO_TELEMETRY = { NEXT_TELEMETRY_DISABLED: "1", CHECKPOINT_DISABLE: "1", PRISMA_HIDE_UPDATE_MESSAGE: "1" };

/** Runs a tool from node_modules, and shows its output only if it fails. */
export async function runTool(name: string, args: string[], env: Partial<NodeJS.ProcessEnv> = {}): Promise<void> {
  const child = spawn(process.execPath, [inRoot("node_modules/.bin", name), ...args], {
    cwd: inRoot(),
    env: { ...process.env, ...NO_TELEMETRY, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const output: Buffer[] = [];
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk: Buffer) => output.push(chunk));
  const stop = (): boolean => child.kill();
  process.on("SIGINT", stop).on("SIGTERM", stop);
  const [code] = await once(child, "close");
  process.off("SIGINT", stop).off("SIGTERM", stop);
  if (code !== 0) throw new Error(`\`${name} ${args.join(" ")}\` failed:\n${Buffer.concat(output)}`);
}
