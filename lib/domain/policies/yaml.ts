import { Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit, type YAMLError } from "yaml";
import { z } from "zod";
import { messageOf } from "../common/errors";
import { type LineError, normalizeText, type Parsed } from "../common/text-file";
import { type Policy, policySchema } from "../policy";
import { RULES } from "../rules/findings";

const FORMAT = 1;
export const MAX_POLICY_BYTES = 256 * 1024;

const fileSchema = policySchema
  .extend({
    format: z.literal(FORMAT, `this version of Caper reads format ${FORMAT} only, written as a number`).optional(),
  })
  .superRefine(({ ruleOverrides }, context) => {
    for (const name of Object.keys(ruleOverrides).filter((key) => !RULES.some(({ id }) => id === key))) {
      context.addIssue({
        code: "custom",
        path: ["ruleOverrides", name],
        message: "no such rule; the policy page lists them",
      });
    }
  });

const COMMENTS: Record<keyof Policy, string> = {
  thresholds: "Scores below hold commit, scores from rollback roll back, and those between wait for a person.",
  protectedPaths: "Globs, relative to the workspace unless they start with / or ~/.",
  ruleOverrides: "By rule name: enabled, score.",
  secretsInOutput: "mask or hold.",
  networkRules: "Each has an action (allow, deny or ask), a host and perhaps a port.",
  allowRegistries: "Allow the package registries in each developer's own configuration.",
  text: "Your team's guidance for the model.",
  holdExpiryMinutes: "A hold that nobody decides rolls back after this long.",
  connectionExpirySeconds: "A connection that nobody answers is denied after this long.",
  secondReviewerFrom: "Committing a hold with at least this score takes two reviewers.",
  forbidSelfApproval: "Nobody may commit their own agent's command.",
  spotCheckRate: "The share of automatic verdicts that people check afterwards, from 0 to 1.",
  observeOnly: "Record each verdict, but commit everything.",
};

export function policyToYaml(policy: Policy): string {
  // Stored JSON loses the order of keys. Parsing restores it, so that two versions differ only where they changed.
  const ordered = policySchema.parse(policy);
  const overrides = Object.entries(ordered.ruleOverrides).sort(([a], [b]) => (a < b ? -1 : 1));
  const document = new Document({ format: FORMAT, ...ordered, ruleOverrides: Object.fromEntries(overrides) });
  const comments = new Map(Object.entries(COMMENTS));
  for (const { key } of isMap(document.contents) ? document.contents.items : []) {
    if (!isScalar(key) || !comments.has(String(key.value))) continue;
    key.commentBefore = ` ${comments.get(String(key.value))}`;
    key.spaceBefore = true;
  }
  return document.toString({ lineWidth: 0 });
}

/** Where the deepest part of the path that exists is written. */
function offsetOf(document: Document, path: readonly PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const part of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === part) : undefined;
    node = isSeq(node) ? node.items[Number(part)] : pair?.value;
    const start = pair?.key ?? node;
    if (isNode(start)) offset = start.range?.[0] ?? offset;
  }
  return offset;
}

function syntaxMessage({ code, message }: YAMLError, line: string): string {
  if (/[^\S \t]/.test(line)) return "this line has a non-breaking space; type an ordinary one";
  if (line.startsWith("```")) return "remove the Markdown fence";
  if (code === "MULTIPLE_DOCS") return "a file holds one policy; remove the second document";
  if (code === "DUPLICATE_KEY") return "this setting is given twice; remove one";
  if (code === "TAB_AS_INDENT") return "indent with spaces, not tabs";
  return message;
}

function explain(issue: z.core.$ZodIssue): { path: PropertyKey[]; message: string }[] {
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => {
      const plain = key.replace(/[-_\s]/g, "").toLowerCase();
      const meant = issue.path.length ? undefined : Object.keys(COMMENTS).find((name) => name.toLowerCase() === plain);
      return { path: [...issue.path, key], message: `no such setting${meant ? `; did you mean ${meant}?` : ""}` };
    });
  }
  if (issue.code === "invalid_type" && issue.expected === "boolean") {
    return [{ path: issue.path, message: "write true or false, without quotes" }];
  }
  return [{ path: issue.path, message: issue.message.replace(/^Invalid (input|option): /, "") }];
}

/** A setting that is left out takes its default. */
export function policyFromYaml(source: string): Parsed<Policy> {
  const lines = new LineCounter();
  const text = normalizeText(source);
  const document = parseDocument(text, { lineCounter: lines, prettyErrors: false, merge: true });
  const problems: LineError[] = [];
  const complain = (offset: number, message: string): void => {
    problems.push({ line: Math.max(1, lines.linePos(offset).line), message });
  };

  // Syntax errors after the first are mostly its echoes.
  const [error] = [...document.errors, ...document.warnings];
  if (error) complain(error.pos[0], syntaxMessage(error, text.split("\n")[lines.linePos(error.pos[0]).line - 1] ?? ""));
  else if (!isMap(document.contents)) complain(0, "the file has no settings; export a policy to see its form");
  visit(document, {
    Alias(_, alias) {
      if (alias.resolve(document)) return;
      complain(alias.range?.[0] ?? 0, "a value that starts with * needs quotes around it");
    },
    Scalar(_, { value, range }) {
      if (typeof value !== "string" || !/[\0\p{Cs}]/u.test(value)) return;
      complain(range?.[0] ?? 0, "this value holds a NUL or a broken character; remove it");
    },
  });
  if (problems.length > 0) return { ok: false, problems };

  let settings: unknown;
  try {
    settings = document.toJS();
  } catch (cause) {
    return { ok: false, problems: [{ line: 1, message: messageOf(cause) }] };
  }
  const parsed = fileSchema.safeParse(settings);
  if (parsed.success) {
    const { format: _, ...policy } = parsed.data;
    return { ok: true, value: policy };
  }
  for (const { path, message } of parsed.error.issues.flatMap(explain)) {
    complain(offsetOf(document, path), `${z.core.toDotPath(path)}: ${message}`);
  }
  return { ok: false, problems: problems.sort((a, b) => a.line - b.line) };
}

/** Writes a changed policy into its author's file, so that their comments stay. */
export function updateYaml(source: string, policy: Policy): string {
  const before = policyFromYaml(source);
  const document = parseDocument(source, { merge: true });
  // With anchors, an edit in one place could change another.
  if (!before.ok || /(^|\s)&\w/.test(source)) return policyToYaml(policy);
  const earlier = new Map(Object.entries(before.value));
  for (const [key, value] of Object.entries(policy)) {
    if (JSON.stringify(value) === JSON.stringify(earlier.get(key))) continue;
    if (key === "thresholds" && document.has(key)) {
      for (const [name, level] of Object.entries(policy.thresholds)) document.setIn([key, name], level);
    } else {
      document.set(key, value);
    }
  }
  return document.toString({ lineWidth: 0 });
}
