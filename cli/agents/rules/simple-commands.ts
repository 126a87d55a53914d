import { basename } from "node:path";

export interface SimpleCommand {
  words: string[];
  /** The targets of its redirections. */
  reads: string[];
  writes: string[];
}

const KEYWORDS = /^([!{}]|if|then|elif|else|while|until|do|\w+\+?=.*)$/s;
const WRAPPERS = /^(builtin|command|doas|env|exec|nice|nohup|stdbuf|sudo|time|timeout|xargs)$/;
const SHELLS = /^(ba|da|z)?sh$/;
const REDIRECTION = /^(?:<<<|<<-?|<[&>]?|&?>[>|&]?)/;
const MAX_WRAPPER_WORDS = 12;

/** Splits shell text far enough to match rules against it. It expands nothing, and the sandbox does not rely on it. */
class Scanner {
  readonly commands: SimpleCommand[] = [];
  private at = 0;
  private readonly hereDocuments: { end: string; expands: boolean }[] = [];

  constructor(private readonly text: string) {}

  list(closer?: string): SimpleCommand[] {
    let command = this.begin();
    for (let next = this.peek(); next !== "" && next !== closer; next = this.peek()) {
      const redirection = REDIRECTION.exec(this.text.slice(this.at, this.at + 3))?.[0];
      if (redirection) this.redirect(command, redirection, closer);
      else if (next === "#") this.until("\n");
      else if (next === " " || next === "\t") this.at++;
      else if (this.text.startsWith("\\\n", this.at)) this.at += 2;
      else if (";&|()\n".includes(next)) {
        this.at++;
        if (next === "(") this.list(")");
        if (next === "\n") this.skipHereDocuments();
        command = this.begin();
      } else {
        const word = this.word(closer);
        if (!(/^\d+$/.test(word) && /[<>]/.test(this.peek()))) command.words.push(word);
      }
    }
    this.at++;
    return this.commands;
  }

  private begin(): SimpleCommand {
    const command = { words: [], reads: [], writes: [] };
    this.commands.push(command);
    return command;
  }

  private peek(): string {
    return this.text.charAt(this.at);
  }

  private until(mark: string): string {
    const [start, found] = [this.at, this.text.indexOf(mark, this.at)];
    this.at = found < 0 ? this.text.length : found;
    return this.text.slice(start, this.at);
  }

  private redirect(command: SimpleCommand, operator: string, closer?: string): void {
    this.at += operator.length;
    while (this.peek() === " ") this.at++;
    const start = this.at;
    const target = this.word(closer);
    if (/^<<-?$/.test(operator)) this.hereDocuments.push({ end: target, expands: this.at - start === target.length });
    else (operator.includes(">") ? command.writes : command.reads).push(target);
  }

  private skipHereDocuments(): void {
    for (const { end, expands } of this.hereDocuments.splice(0)) {
      const length = this.text
        .slice(this.at)
        .split("\n")
        .findIndex((line) => line.trim() === end);
      // Without its end, this was an arithmetic shift.
      for (let count = 0; count <= length; count++) {
        const line = new Scanner(this.until("\n"));
        while (expands && line.peek() !== "") line.piece();
        this.commands.push(...line.commands);
        this.at++;
      }
    }
  }

  private word(closer?: string): string {
    let word = "";
    for (let next = this.peek(); !" \t\n;&|()<>".includes(next) && next !== closer; next = this.peek()) {
      if (next !== "'" && next !== '"') {
        word += this.piece();
        continue;
      }
      this.at++;
      if (next === "'") word += this.until("'");
      else while (this.peek() !== "" && this.peek() !== '"') word += this.piece();
      this.at++;
    }
    return word;
  }

  /** One character, escape or substitution. */
  private piece(): string {
    const character = this.text.charAt(this.at++);
    if (character === "\\") return this.text.charAt(this.at++).replace("\n", "");
    if (character === "`") this.list("`");
    else if (character === "$" && this.peek() === "(") {
      this.at++;
      this.list(")");
    }
    return character;
  }
}

/** The ways in which a rule might name a command: as written, by its program's name, and from inside a wrapper. */
export function spellings({ words }: SimpleCommand): string[][] {
  const first = words.findIndex((word) => !KEYWORDS.test(word));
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
  const commands = new Scanner(script)
    .list()
    .filter(({ words, reads, writes }) => words.length + reads.length + writes.length > 0);
  return commands.flatMap((command) => {
    const inner = depth < 5 ? spellings(command).map(innerScript).find(Boolean) : undefined;
    return [command, ...(inner ? simpleCommands(inner, depth + 1) : [])];
  });
}
