import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { errorCode, messageOf } from "@/lib/domain/common/errors";
import { installRoot } from "@/lib/host/install-root";
import { version } from "@/package.json";
import { EXIT_CODES } from "@/sdk/outcome";
import { commandHelp, isCommand, overview } from "./help";
import { tell } from "./terminal";

interface Command {
  main(args: string[]): Promise<number>;
}

/** Agents call these for every command, so they are in this file's bundle and load nothing else. */
const BUILT_IN: Record<string, () => Promise<Command>> = {
  run: () => import("./commands/run"),
  hook: () => import("./commands/hook"),
};

function load(name: string): Promise<Command> {
  return BUILT_IN[name]?.() ?? import(pathToFileURL(join(installRoot(), "dist/commands", `${name}.js`)).href);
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
  return (await load(name)).main(args);
}

function explain(error: unknown, name: string | undefined): number {
  const message = messageOf(error);
  const isUsage = errorCode(error)?.startsWith("ERR_PARSE_ARGS");
  tell(isUsage ? `${message.split(/\.\s/)[0]}. See \`caper ${name} --help\`.` : message);
  if (process.env.CAPER_DEBUG) console.error(error);
  // Agents take only 2 from a hook as a refusal. After any other failure they run the command themselves.
  return name === "hook" ? 2 : EXIT_CODES.failed;
}

function flush(stream: NodeJS.WriteStream): Promise<unknown> {
  return new Promise((resolve) => stream.write("", resolve));
}

// A reader that has left, such as `head`, is no reason to abandon a command half way.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (errorCode(error) !== "EPIPE" && errorCode(error) !== "EIO") throw error;
  });
}

dispatch(process.argv.slice(2))
  .catch((error) => explain(error, process.argv[2]))
  .then(async (code) => {
    await Promise.all([flush(process.stdout), flush(process.stderr)]);
    process.exit(code);
  });
