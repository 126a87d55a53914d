import { baseName } from "../common/paths";
import { normaliseHost } from "../network/addresses";
import { Conditions } from "../rules/team-rules";
import { ARRIVES, LEAVES, type PathTouch, type Run } from "../rules/touches";
import { imaginedProject } from "./path-patterns";
import { CHANGE_KINDS, type TeamRule } from "./team-rule";

export const EXAMPLE_FORMS =
  '"deleted PATH" (or created, modified, mode), "renamed PATH to PATH", "connected to HOST" or "ran PROGRAM", where all but the last may end in "by PROGRAM"';

const SENTENCE = /^(\w+)\s+(.+?)(?:\s+by\s+(.+))?$/s;

function runOf(text: string): Run {
  const [program = "", ...args] = text.split(/\s+/);
  return { names: [baseName(program)], args };
}

/** Whether the rule finds what a sentence such as "deleted db/001.sql by rm" describes. Undefined if it is no such sentence. */
export function findsExample(rule: TeamRule, example: string): boolean | undefined {
  const { anchors, resolve } = imaginedProject();
  const conditions = new Conditions(rule, anchors);
  const [, word = "", subject = "", program] = SENTENCE.exec(example) ?? [];
  const verb = word.toLowerCase();
  const by = (): Run[] => (program ? [runOf(program)] : []);
  // A rule that names only programs finds them whatever they did.
  const findsProgram = by().some((run) => conditions.findsRun(run));
  const finds = (typed: string, kinds: PathTouch["kinds"]): boolean => {
    const isFolder = typed.endsWith("/");
    const unseen = isFolder && verb === "renamed" ? "moved" : undefined;
    return findsProgram || conditions.findsChange({ path: resolve(typed), kinds, isFolder, unseen }, by);
  };

  if (verb === "ran") return conditions.findsRun(runOf(example.slice(word.length).trim()));
  if (verb === "connected") {
    const host = normaliseHost(/^to\s+(\S+)$/.exec(subject)?.[1] ?? "");
    return host ? findsProgram || conditions.findsConnection(host, by) : undefined;
  }
  if (verb === "renamed") {
    const [from, to] = subject.split(/\s+to\s+/);
    return from && to ? finds(from, LEAVES) || finds(to, ARRIVES) : undefined;
  }
  const kind = CHANGE_KINDS.find((name) => name === verb);
  return kind && finds(subject, [kind]);
}
