import { parseArgs } from "node:util";
import { COMMANDS, type CommandName } from "./commands";
import type { Declaration } from "./declaration";

type OptionsOf<Name extends CommandName> = (typeof COMMANDS)[Name] extends { options: infer Options }
  ? Options
  : Record<never, never>;

/** What a command's `main` is given, typed by its declaration. */
export type Arguments<Name extends CommandName> = ReturnType<
  typeof parseArgs<{ options: Extract<OptionsOf<Name>, Declaration["options"]>; allowPositionals: true }>
>;

export function parseArguments(name: CommandName, args: string[]): ReturnType<typeof parseArgs> {
  const { options, operands }: Declaration = COMMANDS[name];
  return parseArgs({ args, options, allowPositionals: operands !== undefined });
}
