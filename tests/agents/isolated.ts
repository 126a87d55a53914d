import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { isRoot } from "@/lib/machine/processes";
import { inRoot } from "@/scripts/build/inputs";
import { onCleanUp, tempFolder } from "../support/cleanup";
import { type Environment, startProcess } from "../support/process";

/** The line that runs a program in a network namespace of its own, which reaches only these loopback servers. */
export async function isolated(commandLine: string[], urls: string[]): Promise<string[]> {
  const sockets = tempFolder("sockets");
  for (const { port } of urls.map((url) => new URL(url))) {
    const bridge = createServer((client) => pipeline(client, connect(Number(port), "127.0.0.1"), client, () => {}));
    await once(bridge.listen(join(sockets, port)), "listening");
    onCleanUp(() => bridge.close());
  }
  const inside = [process.execPath, inRoot("tests/agents/in-namespace.mjs"), sockets, ...commandLine];
  return ["unshare", "--net", ...(isRoot() ? [] : ["--map-root-user"]), ...inside];
}

export async function runIsolated(commandLine: string[], urls: string[], cwd: string, env: Environment) {
  const [program = "", ...args] = await isolated(commandLine, urls);
  return startProcess(program, args, { cwd, env }).done;
}
