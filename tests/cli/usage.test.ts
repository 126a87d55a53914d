import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { parseArguments } from "@/cli/usage/arguments";
import { COMMANDS, isCommand } from "@/cli/usage/commands";
import { commandHelp } from "@/cli/usage/help";
import { inRoot } from "@/scripts/build/inputs";

const NAMES = Object.keys(COMMANDS).filter(isCommand);

test("each command has a declaration, and each declaration a command", () => {
  expect(readdirSync(inRoot("cli/commands")).sort()).toEqual(NAMES.map((name) => `${name}.ts`).sort());
});

test.each(NAMES)("`caper %s` accepts each option that its help shows, and refuses another", (name) => {
  for (const [, option, placeholder] of commandHelp(name).matchAll(/^ {2}(?:-\w, )?--([\w-]+)(?: (\w+))?/gm)) {
    const { values } = parseArguments(name, [`--${option}`, ...(placeholder ? ["given"] : [])]);
    expect([values[option]].flat()).toEqual([placeholder ? "given" : true]);
  }
  expect(() => parseArguments(name, ["--unheard-of"])).toThrow("Unknown option");
});

test("a short form and a default are both shown and applied", () => {
  expect(commandHelp("log")).toMatch(/-n, --limit N +How many \(default 20\)/);
  expect([[], ["-n", "3"]].map((args) => parseArguments("log", args).values.limit)).toEqual(["20", "3"]);
});

test("a command without operands refuses one", () => {
  expect(() => parseArguments("up", ["now"])).toThrow("Unexpected argument");
});
