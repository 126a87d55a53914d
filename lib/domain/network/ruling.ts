import { verdictFor } from "@/lib/domain/verdict-for";
import type { Policy } from "../policy";
import type { Assessment } from "../verdict";
import { type Access, actKey, databaseKey, describeHarm, isTestReset } from "./acts";
import { classifyAddress, parseRange, WORKER_HOST } from "./addresses";
import type { Destination } from "./connection";
import type { ConnectionRequest, Endpoint } from "./protocol";
import { describeRule, matchRule, type NetworkRule, specificity } from "./rules";

/** An earlier answer about the same host and port. It covers only what was known when it was given. */
export interface EarlierAnswer {
  allowed: boolean;
  reason: string;
  addresses: string[];
  /** Both those that were read and those that were carried. */
  secrets: string[];
  access: Access;
  /** Each is an `actKey`. */
  acts: string[];
}

export interface RulingContext {
  policy: Pick<Policy, "networkRules" | "allowRegistries">;
  registries: Destination[];
  earlier: EarlierAnswer[];
  /** Caper's own app and database. */
  own: Endpoint[];
}

export interface Question {
  action: "ask";
  reason: string;
  /** Why only a person may allow it. */
  concern: "address" | "secret" | "upload" | "destructive" | null;
  /** It would be allowed if the task asked for its destructive acts. */
  hangsOnTask?: boolean;
}

export type Ruling = Question | { action: "allow" | "deny"; reason: string };

type Asked = Pick<ConnectionRequest, "target" | "via" | "access" | "secrets" | "carried" | "acts">;

export interface AutomaticAnswer {
  answer: "once" | "denied";
  by: "approver" | "observe_only" | "task";
}

/** The shortest prefix of a range that holds no public address, `fc00::/7`. */
const WIDEST_PRIVATE_BITS = 7;
const SECRETS_NAMED = 3;

function isSameService(target: Endpoint, own: Endpoint): boolean {
  if (target.port !== own.port) return false;
  if (target.onWorker && own.onWorker) return true;
  return target.host === own.host || target.addresses.some((address) => own.addresses.includes(address));
}

/** The addresses that need a rule or an approval of their own. */
export function restrictedAddresses({ addresses, onWorker }: Endpoint): string[] {
  return addresses.filter((address) => onWorker || classifyAddress(address) !== "public");
}

function addressRule(rules: NetworkRule[], address: string, port: number): NetworkRule | undefined {
  return matchRule(
    rules.filter((rule) => parseRange(rule.host)),
    { host: address, port },
  );
}

/** A name can be pointed anywhere, so only a rule about the address itself opens a restricted one. */
function isOpenedByRule(rules: NetworkRule[], target: Endpoint, address: string): boolean {
  const byName = matchRule(rules, target);
  if (target.host === WORKER_HOST) {
    return byName?.action === "allow" && byName.port !== undefined && !byName.host.startsWith("*");
  }
  const rule = addressRule(rules, address, target.port);
  const range = rule && parseRange(rule.host);
  if (rule?.action !== "allow" || !range || range.bits < WIDEST_PRIVATE_BITS) return false;
  return classifyAddress(range.base) === classifyAddress(address) && (!target.onWorker || rule.port !== undefined);
}

function describeAddress(target: Endpoint, address: string): string {
  if (target.onWorker) return "It is a service on the worker's own machine.";
  return `It leads to ${address}, a ${classifyAddress(address)} address.`;
}

function listSecrets(secrets: string[]): string {
  const more = secrets.length > SECRETS_NAMED ? ` and ${secrets.length - SECRETS_NAMED} more secrets` : "";
  return `${secrets.slice(0, SECRETS_NAMED).join(", ")}${more}`;
}

function secretQuestions({ secrets, carried }: Asked, excepted: string[] = []): Question[] {
  const [sent = [], read = []] = [carried, secrets].map((names) => names.filter((name) => !excepted.includes(name)));
  const reasons = [
    ...(sent.length > 0
      ? [`It carries the value of ${listSecrets(sent)}, which is not known to be for this host.`]
      : []),
    ...(read.length > 0 ? [`The command has read ${listSecrets(read)}.`] : []),
  ];
  return reasons.map((reason) => ({ action: "ask", concern: "secret", reason }));
}

function coversSecrets(answer: EarlierAnswer, { secrets, carried }: Asked): boolean {
  return [...secrets, ...carried].every((secret) => answer.secrets.includes(secret));
}

function asOne([first, ...others]: Question[]): Question | undefined {
  return first && { ...first, reason: [first, ...others].map(({ reason }) => reason).join(" ") };
}

function ruleOnListening(request: Asked, earlier: EarlierAnswer[]): Ruling {
  const answer = earlier.find(({ allowed }) => !allowed) ?? earlier.find((one) => coversSecrets(one, request));
  if (answer) return { action: answer.allowed ? "allow" : "deny", reason: answer.reason };
  return (
    asOne(secretQuestions(request)) ?? { action: "allow", reason: "The job listens there, and has read no secret." }
  );
}

/** What the policy alone says of reading or writing there. */
function ruleOnAccess(
  access: Access,
  [rule, ...forAddresses]: (NetworkRule | undefined)[],
  isRegistry: boolean,
): Ruling {
  const because = (cause: NetworkRule): string => `The policy has the rule ${describeRule(cause)}.`;
  const question = [rule, ...forAddresses].find((candidate) => candidate?.action === "ask");
  if (question) return { action: "ask", concern: null, reason: because(question) };
  if (rule && (access === "read" || rule.access !== "read")) return { action: "allow", reason: because(rule) };
  if (rule) return { action: "ask", concern: "upload", reason: `It would write. ${because(rule)}` };
  if (!isRegistry) return { action: "ask", concern: null, reason: "No rule allows this destination." };
  if (access === "read")
    return { action: "allow", reason: "It is a package registry in the user's own configuration." };
  return { action: "ask", concern: "upload", reason: "It would write to a package registry, which is for reading." };
}

/** The one decision on a request. It is made for the name, and again for the addresses that the name resolves to. */
export function ruleOn(request: Asked, { policy, registries, earlier, own }: RulingContext): Ruling {
  const { target, access } = request;
  if (own.some((endpoint) => isSameService(target, endpoint))) {
    return { action: "deny", reason: "Caper's own app and database are never reachable from a command." };
  }
  if (request.via === "listen") return ruleOnListening(request, earlier);

  const rules = policy.networkRules;
  const matched = matchRule(rules, target);
  // A catch-all sets the default, and `allowRegistries` is an exception to it. Any narrower rule outranks that.
  const isRegistry =
    policy.allowRegistries &&
    registries.some(({ host, port }) => port === target.port && specificity(host, target.host) !== undefined);
  const isExcepted = isRegistry && matched?.host === "*" && matched.port === undefined && matched.action !== "allow";
  const rule = isExcepted ? undefined : matched;
  const applying = [rule, ...target.addresses.map((address) => addressRule(rules, address, target.port))];
  const denial = applying.find((candidate) => candidate?.action === "deny");
  if (denial) return { action: "deny", reason: `The policy has the rule ${describeRule(denial)}.` };

  const unopened = restrictedAddresses(target).filter(
    (address) => !(isRegistry && classifyAddress(address) !== "link-local") && !isOpenedByRule(rules, target, address),
  );
  const refusal = earlier.find((answer) => !answer.allowed && (answer.access === "read" || access === "write"));
  if (refusal) return { action: "deny", reason: refusal.reason };

  const byPolicy = ruleOnAccess(access, applying, isRegistry);
  const grants = earlier.filter(({ allowed }) => allowed);
  const grant = grants.find(
    (answer) =>
      (answer.access === "write" || access === "read") &&
      coversSecrets(answer, request) &&
      unopened.every((address) => answer.addresses.includes(address)),
  );
  const concerns: Question[] = [
    ...unopened
      .slice(0, 1)
      .map((address): Question => ({ action: "ask", concern: "address", reason: describeAddress(target, address) })),
    ...secretQuestions(request, rule?.secrets),
    ...(byPolicy.action === "ask" && byPolicy.concern ? [byPolicy] : []),
  ];
  const ruling: Ruling = grant ? { action: "allow", reason: grant.reason } : (asOne(concerns) ?? byPolicy);

  const approved = [...grants.flatMap(({ acts }) => acts), ...(rule?.resets ?? []).map(databaseKey)];
  const acts = request.acts.filter((act) => !isTestReset(act) && !approved.includes(actKey(act)));
  if (acts.length === 0) return ruling;
  const reason = `It would ${[...new Set(acts.map(describeHarm))].join(", and ")}, which cannot be undone.`;
  if (ruling.action !== "ask") return { action: "ask", concern: "destructive", reason, hangsOnTask: true };
  return { action: "ask", concern: ruling.concern ?? "destructive", reason: `${reason} ${ruling.reason}` };
}

interface Circumstances extends Pick<Policy, "thresholds" | "observeOnly"> {
  hasModel: boolean;
  /** The user's task asks for each of the request's destructive acts. */
  isAskedFor: boolean;
}

/** The answer to a question, once the approver has seen the effects so far. Undefined leaves it to a person. */
export function automaticAnswer(
  { concern, hangsOnTask }: Question,
  assessment: Pick<Assessment, "score" | "mustHold" | "escalated" | "modelCall">,
  { thresholds, observeOnly, hasModel, isAskedFor }: Circumstances,
): AutomaticAnswer | undefined {
  if (hangsOnTask && isAskedFor) return { answer: "once", by: "task" };
  if (observeOnly && concern !== "address") return { answer: "once", by: "observe_only" };
  if (!hasModel) return undefined;
  const verdict = verdictFor(assessment, thresholds);
  if (verdict === "rollback") return { answer: "denied", by: "approver" };
  // Without a model a person would be asked, so allowing is a way of lowering the score.
  const mayAllow = concern === null && assessment.modelCall?.isTrusted === true;
  return verdict === "commit" && mayAllow ? { answer: "once", by: "approver" } : undefined;
}
