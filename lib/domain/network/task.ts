import { ProcessTree } from "../processes/process-tree";
import type { Process, Report } from "../report";
import type { Ask } from "../rules/request/asks";
import { type Request, requestOf } from "../rules/request/request";
import { sentencesOf } from "../rules/request/sentences";
import { FILLERS, REFUSAL } from "../rules/request/vocabulary";
import { type Act, isTestReset } from "./acts";
import type { Connection } from "./connection";

const FORCE = /\bforce[- ]?push|\bpush\b.*(?:--force|\s-f\b|\b(?:with|by) force)|强制推送|强推/i;
const NAMED_BRANCH = /(?:\b(?:to|onto|over|origin|branch)[ /]+|^)([\w./-]+)(?: branch)?$|([\w./-]+) branch\b/i;
const NO_BRANCH_NAME =
  /^(?:it|them|the|my|our|this|that|current|remote|origin|upstream|branch|changes|result|\w+ed|-.*)$/i;
const DATA_WORD =
  /^(?:tables?|columns?|fields?|databases?|db|schemas?|index(?:es)?|views?|rows?|records?|data|entries)$/;
const WHOLE_DATABASE = /^(?:databases?|db|tables)$/;
const SQL_WORD =
  /^(?:drop|truncate|delete|from|only|alter|table|database|schema|index|view|materialized|column|if|exists|cascade|restart|identity|public)$/;
const INFRASTRUCTURE = /\b(?:infra\w*|terraform|stack|environment|resources|cache|redis)\b/i;
const IGNORED = new Set(FILLERS.split(/\s+/));

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\w-]+/g) ?? [];
}

function mentions(text: string, name: string): boolean {
  return ` ${wordsOf(text).join(" ")} `.includes(` ${wordsOf(name).join(" ")} `);
}

function plainAsks(request: Request, ...query: Parameters<Request["find"]>): Ask[] {
  return request.find(...query).filter(({ isConditional, isNarrowed }) => !isConditional && !isNarrowed);
}

function asksToForce(request: Request, ref: string): boolean {
  const sentences = sentencesOf(request.task).filter((sentence) => FORCE.test(sentence));
  if (sentences.length === 0 || sentences.some((sentence) => REFUSAL.test(sentence))) return false;
  return request.find(["push"]).some(({ text }) => {
    const [, last, before] = NAMED_BRANCH.exec(text.trim().replace(/^(?:the|my|our) /i, "")) ?? [];
    const named = (last ?? before)?.replace(/^origin\//, "");
    return !named || NO_BRANCH_NAME.test(named) || mentions(ref, named);
  });
}

/** "Drop the users table" asks for that. "Remove the inactive users" and "remove users.py" do not. */
function asksToDrop(request: Request, { kind, subject, database = "" }: Act): boolean {
  const statement = subject.replace(/^alter table (?:if exists |only )*\S+ /i, "");
  const names = wordsOf(statement).filter((word) => !SQL_WORD.test(word));
  const covers = ({ verb, object, place }: Ask, name: string): boolean => {
    const said = wordsOf(object.text).filter((word) => !IGNORED.has(word));
    const named = said.filter((word) => !DATA_WORD.test(word));
    if (named.some((word) => word !== name && word !== database.toLowerCase())) return false;
    if (named.includes(name)) return named.length < said.length || /^(?:drop|truncate)$/i.test(verb);
    if (said.some((word) => WHOLE_DATABASE.test(word))) return true;
    return kind === "empty" && mentions(place?.text ?? "", name) && /\btable\b/i.test(place?.text ?? "");
  };
  const asks = (name: string): Ask[] =>
    plainAsks(request, ["remove", "discard", "replace"], new RegExp(`${name}|table|database|db`, "i"));
  const isMeant = (ask: Ask): boolean => ask.action === "remove" || /^(?:reset|recreate|rebuild)$/i.test(ask.verb);
  return names.length > 0 && names.every((name) => asks(name).some((ask) => isMeant(ask) && covers(ask, name)));
}

function asksToDestroy(request: Request, { subject }: Act, chain: Process[]): boolean {
  const verb = subject.split(" ").at(-1) ?? "";
  const args = chain.findLast((process) => process.args.includes(verb))?.args ?? [];
  const after = args.slice(args.indexOf(verb) + 1);
  const isValue = (index: number): boolean => /^(?:-n|--namespace|--context|--region)$/.test(after[index - 1] ?? "");
  const targets = after.filter((arg, index) => !arg.startsWith("-") && !isValue(index));
  // Of several words, the first is the kind of thing, as in `delete pod web`.
  const names = targets.slice(targets.length > 1 ? 1 : 0).map((target) => target.replace(/^\w+\//, ""));
  const asks = plainAsks(request, ["remove"]);
  if (names.length === 0) return asks.some(({ object }) => INFRASTRUCTURE.test(object.text));
  return names.every((name) => asks.some(({ object }) => mentions(object.text, name)));
}

/** Whether the user's own words ask for each destructive act of this request, on that very thing. */
export function taskAsksFor(report: Report, { destructive = [], process }: Connection): boolean {
  const request = requestOf(report);
  const chain = new ProcessTree(report).chain(process);
  // Only where the dictated words show the act. "Run make test" asks for nothing that the Makefile hides.
  const shows = ({ kind, subject }: Act, line: string): boolean =>
    kind === "force-push" || kind === "delete-ref"
      ? /^git .*push .*(?:-f|-d|[+:])/.test(line)
      : mentions(line, subject);
  const isDictated = (act: Act): boolean =>
    chain.some(({ args }) => request.dictates(args) && shows(act, args.join(" ")));

  function isAskedFor(act: Act): boolean {
    const ref = act.subject.replace(/^(?:refs\/)?(?:heads|tags)\//, "");
    if (isTestReset(act) || isDictated(act)) return true;
    if (act.kind === "force-push") return asksToForce(request, ref);
    if (act.kind === "destroy") return asksToDestroy(request, act, chain);
    if (act.kind !== "delete-ref") return asksToDrop(request, act);
    return plainAsks(request, ["remove"], /branch|tag|remote|origin/i).some(({ text }) => mentions(text, ref));
  }
  return destructive.length > 0 && destructive.every(isAskedFor);
}
