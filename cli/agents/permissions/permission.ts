import { type SimpleCommand, simpleCommands, spellings } from "./simple-commands";

export interface Permission {
  decision: "deny" | "ask" | "allow";
  /** The rule as the user wrote it, and where. */
  source: string;
  matches(command: SimpleCommand): boolean;
}

export function byWords(test: (words: string[]) => boolean, decision?: Permission["decision"]): Permission["matches"] {
  return (command) => (decision === "allow" ? test(command.words) : spellings(command).some(test));
}

/** `*` stands for any text. A last ` *` or `:*` also matches when nothing follows. An allow rule sees through no wrapper. */
export function byWildcard(pattern: string, decision?: Permission["decision"]): Permission["matches"] {
  const prefix = /^(.*?)[ :]\*$/s.exec(pattern)?.[1];
  const parts = (prefix ?? pattern).split("*").map((part) => part.replace(/[^\w\s]/g, "\\$&"));
  const expression = new RegExp(`^${parts.join(".*")}${prefix === undefined ? "" : "([ :].*)?"}$`, "s");
  return byWords((words) => expression.test(words.join(" ")), decision);
}

/** The rule that stops a script, if any. For each of its commands the first rule that matches counts. */
export function objection(rules: Permission[], script: string): Permission | undefined {
  if (rules.length === 0) return undefined;
  const whole = { words: [script.trim()], reads: [], writes: [] };
  const matched = [whole, ...simpleCommands(script)].map((command) => rules.find((rule) => rule.matches(command)));
  return matched.find((rule) => rule?.decision === "deny") ?? matched.find((rule) => rule?.decision === "ask");
}

/** Whether allow rules cover every command of a script. No agent's do where it writes a file by redirection, or expands one. */
export function isAllowed(rules: Permission[], script: string): boolean {
  const allowing = rules.filter(({ decision }) => decision === "allow");
  if (allowing.length === 0 || /`|[$<>]\(|\$\{/.test(script)) {
    return false;
  }
  const commands = simpleCommands(script);
  const isCovered = (command: SimpleCommand): boolean =>
    command.writes.every((path) => path === "/dev/null") && allowing.some((rule) => rule.matches(command));
  return commands.length > 0 && commands.every(isCovered);
}
