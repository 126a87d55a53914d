import type { Policy } from "../policy";
import { RULES } from "../rules/findings";
import { EXAMPLE_FORMS, findsExample } from "./examples";
import { patternMistakes, patternWarnings } from "./pattern-checks";
import type { TeamRule } from "./team-rule";

export interface Mistake {
  path: PropertyKey[];
  message: string;
}

function isBuiltIn(name: string): boolean {
  return RULES.some(({ id }) => id === name);
}

function inPatterns(texts: string[], ...path: PropertyKey[]): Mistake[] {
  return patternMistakes(texts).map(({ index, message }) => ({ path: [...path, index], message }));
}

function inExamples(rule: TeamRule, list: "matches" | "ignores"): Mistake[] {
  return rule[list].flatMap((example, index) => {
    const found = findsExample(rule, example);
    if (found === (list === "matches")) return [];
    const message =
      found === undefined
        ? `"${example}" is not an example; write ${EXAMPLE_FORMS}`
        : `the rule ${rule.id} ${found ? "finds" : "does not find"} "${example}"`;
    return { path: [list, index], message };
  });
}

function inRule(rule: TeamRule, earlier: TeamRule[]): Mistake[] {
  const { id, paths, changes, programs, hosts } = rule;
  if (isBuiltIn(id)) return [{ path: ["id"], message: `a built-in rule is called ${id}; choose another name` }];
  if (earlier.some((other) => other.id === id)) return [{ path: ["id"], message: `two rules are called ${id}` }];
  if ([paths, changes, programs, hosts].every((list) => list.length === 0)) {
    return [{ path: [], message: `the rule ${id} needs paths, changes, programs or hosts` }];
  }
  const wrong = [
    ...inPatterns(paths, "paths"),
    ...programs.flatMap((program, index) =>
      /[*"'“”‘’,]/.test(program.split(/\s/)[0] ?? "") || /["'“”‘’*]/.test(program)
        ? {
            path: ["programs", index],
            message: `write ${program} as one program's name and plain words, with no quotes or wildcards`,
          }
        : [],
    ),
  ];
  return wrong.length > 0 ? wrong : [...inExamples(rule, "matches"), ...inExamples(rule, "ignores")];
}

/** What keeps a policy from being saved, though it has the right form. A saved version is never checked again. */
export function policyMistakes({ protectedPaths, rules, ruleOverrides }: Policy): Mistake[] {
  return [
    ...inPatterns(protectedPaths, "protectedPaths"),
    ...rules.flatMap((rule, index) =>
      inRule(rule, rules.slice(0, index)).map(({ path, message }) => ({ path: ["rules", index, ...path], message })),
    ),
    ...Object.keys(ruleOverrides)
      .filter((name) => !isBuiltIn(name))
      .map((name) => ({
        path: ["ruleOverrides", name],
        message: rules.some(({ id }) => id === name)
          ? "this is the policy's own rule; change its severity, or remove it"
          : "no such rule; the policy page lists them",
      })),
  ];
}

export function policyWarnings({ protectedPaths, rules }: Policy, isReal: (folder: string) => boolean): string[] {
  return [protectedPaths, ...rules.map(({ paths }) => paths)].flatMap((texts) => patternWarnings(texts, isReal));
}
