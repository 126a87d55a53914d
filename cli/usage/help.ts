import { table } from "../terminal";
import { COMMANDS, type CommandName } from "./commands";
import type { Declaration, Option } from "./declaration";

function section(title: string, rows: string[][]): string {
  return `${title}:\n${table(rows.map((row) => ["", ...row]))}`;
}

function optionRow([name, option]: [string, Option]): string[] {
  const flags = option.short ? `-${option.short}, --${name}` : `--${name}`;
  if (option.type === "boolean") return [flags, option.meaning];
  return [`${flags} ${option.placeholder}`, option.meaning + (option.default ? ` (default ${option.default})` : "")];
}

export function overview(): string {
  return [
    "Caper approves a shell command by what it did, not what it says.",
    section(
      "Commands",
      Object.entries(COMMANDS).map(([name, { summary }]) => [name, summary]),
    ),
    section("Examples", [["caper up"], ["caper run -- 'make build'"], ["caper install claude"]]),
    "`caper COMMAND --help` describes one command.",
  ].join("\n\n");
}

export function commandHelp(name: CommandName): string {
  const { summary, operands, about, options, examples }: Declaration = COMMANDS[name];
  const parts = [
    `${summary}.`,
    ["Usage: caper", name, options && "[OPTIONS]", operands].filter(Boolean).join(" "),
    about,
    options && section("Options", Object.entries(options).map(optionRow)),
    section(
      "Examples",
      examples.map((example) => [example]),
    ),
  ];
  return parts.filter(Boolean).join("\n\n");
}
