import {
  Document,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type YAMLError,
  type YAMLSeq,
} from "yaml";
import { z } from "zod";
import { messageOf } from "../common/errors";
import { type LineError, normalizeText, type Parsed } from "../common/text-file";
import { DEFAULT_POLICY, type Policy, policySchema } from "../policy";
import { parseAsTyped } from "./as-typed";
import { type Mistake, policyMistakes } from "./checks";

const FORMAT = 1;

const fileSchema = policySchema.extend({
  format: z.literal(FORMAT, `this version of Caper reads format ${FORMAT} only`).optional(),
});

const COMMENTS: Record<keyof Policy, string> = {
  thresholds: "Scores below hold commit, scores from rollback roll back, and those between wait for a person.",
  protectedPaths: "Patterns as in .gitignore, except that / starts an absolute path and ~/ one in the home folder.",
  rules: "Your own rules. Each has an id, a title, a severity, and paths, changes, programs or hosts.",
  ruleOverrides: "By rule name: enabled, score.",
  secretsInOutput: "mask or hold.",
  networkRules: "Each has an action (allow, deny or ask), a host, and perhaps a port and access: read.",
  allowRegistries: "Allow the package registries in each developer's own configuration.",
  tools: "MCP tools to deny or to hold, each as server/name, in which * is any text.",
  text: "Your team's guidance for the model.",
  holdExpiryMinutes: "A hold that nobody decides rolls back after this long.",
  connectionExpirySeconds: "A connection that nobody answers is denied after this long.",
  secondReviewerFrom: "Committing a hold with at least this score takes two reviewers.",
  forbidSelfApproval: "Nobody may commit their own agent's command.",
  spotCheckRate: "The share of automatic verdicts that people check afterwards, from 0 to 1.",
  observeOnly: "Record each verdict, but commit everything.",
};

/** Without the parts of its own rules that are empty. */
export function compact(policy: Policy): Omit<Policy, "rules"> & { rules: object[] } {
  const rules = policy.rules.map((rule) =>
    Object.fromEntries(Object.entries(rule).filter(([, part]) => part.length > 0)),
  );
  return { ...policy, rules };
}

export function policyToYaml(policy: Policy): string {
  // Stored JSON loses the order of keys. Parsing restores it, so that two versions differ only where they changed.
  const ordered = compact(policySchema.parse(policy));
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

function givenItems(list: YAMLSeq): unknown[] {
  return list.items.filter((item) => !isScalar(item) || item.value !== null);
}

/** The node at a path, and where the deepest part of the path that exists is written. */
function locate(document: Document, path: readonly PropertyKey[]): { node: unknown; offset: number } {
  let node: unknown = document.contents;
  let offset = 0;
  for (const part of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === part) : undefined;
    node = isSeq(node) ? givenItems(node)[Number(part)] : pair?.value;
    const start = pair?.key ?? node;
    if (isNode(start)) offset = start.range?.[0] ?? offset;
  }
  return { node, offset };
}

function syntaxMessage({ code, message }: YAMLError, line: string): string {
  if (/[^\S \t]/.test(line)) return "this line has a non-breaking space; type an ordinary one";
  if (line.startsWith("```")) return "remove the Markdown fence";
  if (code === "MULTIPLE_DOCS") return "a file holds one policy; remove the second document";
  if (code === "DUPLICATE_KEY") return "this setting is given twice; remove one";
  if (code === "TAB_AS_INDENT") return "indent with spaces, not tabs";
  if (code === "TAG_RESOLVE_FAILED" || /(?:^\s*-|[:[,])\s*![^\s]/.test(line))
    return "a value that starts with ! needs quotes around it";
  return message;
}

/**
 * A quote that is not closed runs on to the next quote or the file's end, and the parser complains there. This finds
 * where such a value began.
 */
function unclosedQuote(document: Document, text: string, errorAt: number): number | undefined {
  let start: number | undefined;
  visit(document, {
    Scalar(_, { type, range }) {
      if (!type?.startsWith("QUOTE") || !range || range[0] > errorAt) return;
      const written = text.slice(range[0], range[1]);
      const isClosed = written.length > 1 && written.at(-1) === written[0];
      const endsAtError = !text.slice(range[1], errorAt).includes("\n");
      if (endsAtError && (!isClosed || written.includes("\n"))) start ??= range[0];
    },
  });
  return start;
}

function explain(issue: z.core.$ZodIssue): Mistake[] {
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => {
      const plain = key.replace(/[-_\s]/g, "").toLowerCase();
      const meant = issue.path.length ? undefined : Object.keys(COMMENTS).find((name) => name.toLowerCase() === plain);
      return { path: [...issue.path, key], message: `no such setting${meant ? `; did you mean ${meant}?` : ""}` };
    });
  }
  if (issue.code === "invalid_type" && issue.expected === "boolean") {
    return [{ path: issue.path, message: "write true or false" }];
  }
  return [{ path: issue.path, message: issue.message.replace(/^Invalid (input|option): /, "") }];
}

function parse(source: string, check: (policy: Policy) => Mistake[]): Parsed<Policy> {
  const lines = new LineCounter();
  const text = normalizeText(source);
  const document = parseDocument(text, { lineCounter: lines, prettyErrors: false, merge: true });
  const problems: LineError[] = [];
  const complain = (offset: number, message: string): void => {
    problems.push({ line: Math.max(1, lines.linePos(offset).line), message });
  };

  // Syntax errors after the first are mostly its echoes.
  const [error] = [...document.errors, ...document.warnings];
  const quote = error && unclosedQuote(document, text, error.pos[0]);
  if (quote !== undefined) complain(quote, "the quote that opens on this line is not closed");
  else if (error)
    complain(error.pos[0], syntaxMessage(error, text.split("\n")[lines.linePos(error.pos[0]).line - 1] ?? ""));
  else if (!isMap(document.contents)) complain(0, "the file has no settings; export a policy to see its form");
  if (quote !== undefined) return { ok: false, problems };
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
  const parsed = parseAsTyped(fileSchema, settings, (path) => {
    const { node } = locate(document, path);
    return isScalar(node) ? node.source : undefined;
  });
  const { format: _, ...policy } = parsed.data ?? { ...DEFAULT_POLICY, format: FORMAT };
  for (const { path, message } of parsed.error?.issues.flatMap(explain) ?? check(policy)) {
    complain(locate(document, path).offset, `${z.core.toDotPath(path)}: ${message}`);
  }
  return problems.length === 0
    ? { ok: true, value: policy }
    : { ok: false, problems: problems.sort((a, b) => a.line - b.line) };
}

/** A setting that is left out takes its default. */
export function policyFromYaml(source: string): Parsed<Policy> {
  return parse(source, policyMistakes);
}

/** What a saved file says, whether or not it could be saved today. */
export function readSettings(source: string): Policy | undefined {
  const parsed = parse(source, () => []);
  return parsed.ok ? parsed.value : undefined;
}
