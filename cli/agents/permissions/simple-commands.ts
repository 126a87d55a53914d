import { basename } from "node:path";
import { type Assignment, forEachChild, parse, type Redirection, type SyntaxNode, type Word } from "unbash";

export interface SimpleCommand {
  words: string[];
  /** The targets of its redirections. */
  reads: string[];
  writes: string[];
}

const ASSIGNMENT = /^\w+\+?=/;
const WRAPPERS = /^(builtin|command|doas|env|exec|nice|nohup|stdbuf|sudo|time|timeout|xargs)$/;
const SHELLS = /^(ba|da|z)?sh$/;
const MAX_WRAPPER_WORDS = 12;
const MAX_INNER_SCRIPTS = 5;

/** Without its quotes. Nothing is expanded: this serves to match rules, and the sandbox does not rely on it. */
function textOf(word: Word | Assignment): string {
  if (word.type === "Word") return word.value;
  return word.value.type === "Word" ? `${word.name}${word.append ? "+=" : "="}${word.value.value}` : word.text;
}

function commandOf(words: string[], redirections: readonly Redirection[] = []): SimpleCommand {
  const targets = (direction: string): string[] =>
    redirections.flatMap((one) =>
      one.type !== "HereDoc" &&
      one.target &&
      one.operator.includes(direction) &&
      !/&(\d|-)$/.test(one.operator + one.target.value)
        ? [one.target.value]
        : [],
    );
  return { words, reads: targets("<"), writes: targets(">") };
}

/** Loops and tests count too, since they can name a file that a rule protects. */
function commandAt(node: SyntaxNode): SimpleCommand | undefined {
  switch (node.type) {
    case "Command": {
      const assignments = node.prefix.filter((item) => item.type === "Assignment");
      return commandOf([...assignments, ...(node.name ? [node.name] : []), ...node.args].map(textOf), node.redirects);
    }
    case "Pipeline": {
      // To Bash `time` is syntax, but to a rule it is a wrapper like any other.
      const timed = node.prefixes.some(({ type }) => type === "Time") && node.commands[0];
      return timed ? commandOf(["time", ...(commandAt(timed)?.words ?? [])]) : undefined;
    }
    case "Redirected":
      return commandOf([], node.redirects);
    case "For":
    case "Select":
      return commandOf([node.type.toLowerCase(), ...(node.wordlist ?? []).map(textOf)]);
    case "ArrayValue":
      return commandOf(["(", ...node.elements.map(textOf)]);
    case "TestUnary":
      return commandOf(["[[", node.operator, node.operand.value]);
    default:
      return undefined;
  }
}

/** A shell may run what the parser could not follow, so then every run of words is taken for a command. */
function possibleCommands(script: string): SimpleCommand[] {
  return script.split(/[;&|(){}`\n]/).flatMap((piece) => {
    const words = piece.replace(/["'\\]/g, "").match(/[^\s<>]+/g) ?? [];
    const writes = [...piece.matchAll(/>\s*["']?([^\s<>"']+)/g)].map(([, target = ""]) => target);
    return words.slice(0, MAX_WRAPPER_WORDS).map((_, skip) => ({ words: words.slice(skip), reads: [], writes }));
  });
}

function parsedCommands(script: string): SimpleCommand[] {
  const commands: SimpleCommand[] = [];
  let isUnderstood = true;
  const visit = (node: SyntaxNode): void => {
    if (node.type === "Script" && node.errors?.length) isUnderstood = false;
    if ("script" in node && !node.script) isUnderstood = false;
    const command = commandAt(node);
    if (command) commands.push(command);
    forEachChild(node, visit);
  };
  visit(parse(script));
  return isUnderstood ? commands : [...commands, ...possibleCommands(script)];
}

/** The ways in which a rule might name a command: as written, by its program's name, and from inside a wrapper. */
export function spellings({ words }: SimpleCommand): string[][] {
  const first = words.findIndex((word) => !ASSIGNMENT.test(word));
  if (first < 0) return [words];
  const wrapped = WRAPPERS.test(basename(words[first] ?? ""));
  const tails = words
    .slice(first, first + (wrapped ? MAX_WRAPPER_WORDS : 1))
    .map((_, skip) => words.slice(first + skip));
  return [
    words,
    ...tails.flatMap(([program = "", ...args]) => [
      [program, ...args],
      [basename(program), ...args],
    ]),
  ];
}

function innerScript([program = "", ...args]: string[]): string | undefined {
  if (program === "eval") return args.join(" ");
  const flag = args.findIndex((word) => /^-\w*c$/.test(word));
  return SHELLS.test(program) && flag >= 0 ? args[flag + 1] : undefined;
}

/** Every simple command in a script, with those in substitutions, subshells, `eval` and `bash -c`. */
export function simpleCommands(script: string, depth = 0): SimpleCommand[] {
  return parsedCommands(script).flatMap((command) => {
    const inner = depth < MAX_INNER_SCRIPTS ? spellings(command).map(innerScript).find(Boolean) : undefined;
    return [command, ...(inner ? simpleCommands(inner, depth + 1) : [])];
  });
}
