import { readFileSync } from "node:fs";
import { listOf } from "../agent";
import { byWords, type Permission } from "../permissions/permission";

const DECISIONS = { forbidden: "deny", prompt: "ask" } as const;
const TOKEN = /#.*|"""[\s\S]*?"""|r?"(?:\\.|[^"\\])*"|r?'(?:\\.|[^'\\])*'|\w+|\S/g;

/** A string, or a list of them at any depth, from the front of Starlark tokens. */
function takeLiteral(tokens: string[], path: string): unknown {
  const token = tokens.shift() ?? "";
  if (/^r?["']/.test(token)) return token.replace(/^r?("""|.)(.*)\1$/s, "$2").replace(/\\(["'\\])/g, "$1");
  if (token !== "[") {
    throw new Error(
      `${path} has a prefix_rule that is not written with plain strings, so Caper cannot apply it. Spell it out.`,
    );
  }
  const items: unknown[] = [];
  while (tokens[0] !== "]") tokens[0] === "," ? tokens.shift() : items.push(takeLiteral(tokens, path));
  tokens.shift();
  return items;
}

export function readRules(path: string): Permission[] {
  const tokens = (readFileSync(path, "utf8").match(TOKEN) ?? []).filter((token) => !token.startsWith("#"));
  const rules: Permission[] = [];
  while (tokens.length > 0) {
    if (tokens.shift() !== "prefix_rule") continue;
    const fields: Record<string, unknown> = {};
    while (tokens.shift() !== ")" && tokens[0] !== ")") {
      const name = tokens[1] === "=" ? tokens.splice(0, 2)[0] : ["pattern", "decision"][Object.keys(fields).length];
      fields[name ?? "other"] = takeLiteral(tokens, path);
    }
    if (fields.decision !== "forbidden" && fields.decision !== "prompt") continue;
    const pattern = listOf(fields.pattern);
    const matches = byWords((words) => pattern.every((choices, index) => listOf(choices).includes(words[index])));
    rules.push({ decision: DECISIONS[fields.decision], source: `${JSON.stringify(pattern)} in ${path}`, matches });
  }
  return rules;
}
