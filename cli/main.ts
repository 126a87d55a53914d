import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { errorCode, messageOf } from "@/lib/domain/common/errors";
import { withShortage } from "@/lib/machine/disk";
import { installRoot } from "@/lib/machine/install-root";
import { surviveFailedOutput } from "@/lib/machine/output";
import { version } from "@/package.json";
import { EXIT_CODES } from "@/sdk/outcome";
import { startResident } from "./agents/resident/start";
import { tell } from "./terminal";
import { parseArguments } from "./usage/arguments";
import { isCommand } from "./usage/commands";
import { commandHelp, overview } from "./usage/help";

interface Command {
  main(args: ReturnType<typeof parseArguments>): Promise<number>;
}

/** Their output is a log, and a lost line of it is no failure of theirs. */
const SERVICES = ["up", "server", "worker", "enrol"];

/** Agents call `run` and `hook` for every command, so each is one CommonJS file, and `run` carries no shell parser. */
async function load(name: string): Promise<Command> {
  if (name === "run") return import("./commands/run");
  if (name === "hook") return require(join(installRoot(), "dist/hook.cjs"));
  return import(pathToFileURL(join(installRoot(), "dist/commands", `${name}.js`)).href);
}

function show(text: string): number {
  process.stdout.write(`${text}\n`);
  return 0;
}

async function dispatch([name = "help", ...args]: string[]): Promise<number> {
  if (["--version", "-v", "version"].includes(name)) return show(version);
  if (["--help", "-h", "help"].includes(name))
    return show(args[0] && isCommand(args[0]) ? commandHelp(args[0]) : overview());
  if (!isCommand(name)) throw new Error(`There is no command "${name}". \`caper --help\` lists them.`);
  const options = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  if (options.includes("--help") || options.includes("-h")) return show(commandHelp(name));
  const parsed = parseArguments(name, args);
  // The call that follows a hook's may be inside the agent's sandbox, where it needs the resident process.
  const resident = name === "hook" || name === "run" ? startResident() : undefined;
  return (await load(name)).main(parsed).finally(() => resident);
}

function explain(error: unknown, name: string | undefined): number {
  const mayBeDisk = SERVICES.includes(name ?? "") || errorCode(error) === "ENOSPC";
  const message = mayBeDisk ? withShortage(messageOf(error)) : messageOf(error);
  const isUsage = errorCode(error)?.startsWith("ERR_PARSE_ARGS");
  tell(isUsage ? `${message.split(/\.\s/)[0]}. See \`caper ${name} --help\`.` : message);
  if (process.env.CAPER_DEBUG) console.error(error);
  // Agents take only 2 from a hook as a refusal. After any other failure they run the command themselves.
  return name === "hook" ? 2 : EXIT_CODES.failed;
}

function flush(stream: NodeJS.WriteStream): Promise<unknown> {
  // A stream reports its failure a tick after the write's own callback.
  return new Promise((resolve) => stream.write("", () => setImmediate(resolve)));
}

function lostOutput(cause: Error, name: string | undefined): Error {
  const advice = ["run", "wait"].includes(name ?? "")
    ? " The command itself is not affected, so do not run it again: `caper log` has its id, and `caper wait ID` prints its output."
    : "";
  return new Error(`Standard output could not be written (${cause.message}), so it is incomplete.${advice}`, { cause });
}

async function main(args: string[]): Promise<never> {
  const [name] = args;
  let failure: Error | undefined;
  surviveFailedOutput((error) => {
    // A reader that has left, such as `head`, wants no more.
    const hasLeft = errorCode(error) === "EPIPE" || (errorCode(error) === "EIO" && process.stdout.isTTY);
    if (!hasLeft && !SERVICES.includes(name ?? "")) failure ??= error;
  });
  let code = await dispatch(args).catch((error) => explain(error, name));
  await flush(process.stdout);
  if (failure) code = explain(lostOutput(failure, name), name);
  await flush(process.stderr);
  process.exit(code);
}

void main(process.argv.slice(2));
