import { spawn } from "node:child_process";
import { once } from "node:events";
import { messageOf } from "@/lib/domain/common/errors";
import { EXIT_CODES } from "@/sdk/outcome";
import type { Caller } from "../../caller";
import { main as hook } from "../../commands/hook";
import { main as run } from "../../commands/run";
import { cliPath } from "../../invocation";
import { visible } from "../../terminal";
import { type Arguments, parseArguments } from "../../usage/arguments";
import { asCaller } from "./as-caller";
import type { Reply } from "./reply";
import { parseRequest, type Request } from "./request";

const OWN_ENV = { ...process.env };
/** Claude Code's sandbox points these at proxies that exist only inside it. */
const SANDBOX_NETWORK = /proxy|^GIT_SSH_COMMAND$|^GIT_CONFIG_PARAMETERS$/i;
const FOLLOW_UPS = ["wait", "cancel", "show", "jobs", "log"];

function environmentOf({ env }: Request): Record<string, string | undefined> {
  const { CAPER_HOME } = OWN_ENV;
  if (!env.SANDBOX_RUNTIME) return { ...env, CAPER_HOME };
  const kept = Object.entries(env).filter(([name]) => !SANDBOX_NETWORK.test(name));
  const restored = Object.entries(OWN_ENV).filter(([name]) => SANDBOX_NETWORK.test(name));
  return { ...Object.fromEntries([...kept, ...restored]), CAPER_HOME };
}

async function inOwnProcess({ args }: Request, reply: Reply): Promise<number> {
  const child = spawn(process.execPath, [cliPath(), ...args], {
    cwd: process.cwd(),
    stdio: ["ignore", "pipe", "pipe"],
    signal: reply.signal,
  });
  child.stdout.on("data", (chunk: Buffer) => reply.write(1, chunk));
  child.stderr.on("data", (chunk: Buffer) => reply.write(2, chunk));
  const [code] = await once(child, "close");
  return code ?? EXIT_CODES.failed;
}

function dispatch(request: Request, reply: Reply): Promise<number> {
  const [name = "", ...args] = request.args;
  const caller: Caller = {
    pid: request.pid,
    argsAreUtf8: () => request.argsAreUtf8,
    input: async () => request.rest,
    mounts: () => request.rest.toString(),
    write: (descriptor, text) => reply.write(descriptor, text),
    interruption: () => ({ signal: reply.signal, exitCode: () => EXIT_CODES.failed }),
  };
  if (name === "hook") return hook(parseArguments(name, args) as Arguments<"hook">, caller);
  if (name === "run" && args[0] === "--no-stdin") return run(parseArguments(name, args) as Arguments<"run">, caller);
  if (FOLLOW_UPS.includes(name)) return inOwnProcess(request, reply);
  throw new Error(`The relay serves only the calls of agents' hooks. Run \`caper ${name}\` itself.`);
}

export async function serve(bytes: Buffer, reply: Reply): Promise<void> {
  try {
    const request = parseRequest(bytes);
    const surroundings = { env: environmentOf(request), cwd: request.cwd, reply };
    reply.exit(await asCaller(surroundings, () => dispatch(request, reply)));
  } catch (error) {
    reply.write(2, `caper: ${visible(messageOf(error))}\n`);
    reply.fail();
  }
}
