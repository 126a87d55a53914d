import { verdictFor } from "@/lib/domain/verdict-for";
import type { Policy } from "../policy";
import type { Assessment } from "../verdict";
import { classifyAddress, parseRange, WORKER_HOST } from "./addresses";
import type { Destination } from "./connection";
import type { ConnectionRequest, Endpoint } from "./protocol";
import { describeRule, matchRule, type NetworkRule, specificity } from "./rules";

/** An earlier answer about the same host and port. It covers only what was known when it was given. */
export interface EarlierAnswer {
  allowed: boolean;
  reason: string;
  addresses: string[];
  secrets: string[];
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
  concern: "address" | "secret" | null;
}

export type Ruling = Question | { action: "allow" | "deny"; reason: string };

export interface AutomaticAnswer {
  answer: "once" | "denied";
  by: "approver" | "observe_only";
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

function describeSecrets(secrets: string[]): string {
  const more = secrets.length > SECRETS_NAMED ? ` and ${secrets.length - SECRETS_NAMED} more secrets` : "";
  return `The command has read ${secrets.slice(0, SECRETS_NAMED).join(", ")}${more}.`;
}

/** The one decision on a connection. It is made for the name, and again for the addresses that the name resolves to. */
export function ruleOn(
  { target, secrets }: Pick<ConnectionRequest, "target" | "secrets">,
  { policy, registries, earlier, own }: RulingContext,
): Ruling {
  if (own.some((endpoint) => isSameService(target, endpoint))) {
    return { action: "deny", reason: "Caper's own app and database are never reachable from a command." };
  }

  const rules = policy.networkRules;
  const matched = matchRule(rules, target);
  // A catch-all sets the default, and `allowRegistries` is an exception to it. Any narrower rule outranks that.
  const isRegistry =
    policy.allowRegistries &&
    registries.some(({ host, port }) => port === target.port && specificity(host, target.host) !== undefined);
  const rule = isRegistry && matched?.host === "*" && matched.port === undefined ? undefined : matched;
  const applying = [rule, ...target.addresses.map((address) => addressRule(rules, address, target.port))];
  const denial = applying.find((candidate) => candidate?.action === "deny");
  if (denial) return { action: "deny", reason: `The policy has the rule ${describeRule(denial)}.` };

  const unopened = restrictedAddresses(target).filter(
    (address) => !(isRegistry && classifyAddress(address) !== "link-local") && !isOpenedByRule(rules, target, address),
  );
  const refusal = earlier.find(({ allowed }) => !allowed);
  if (refusal) return { action: "deny", reason: refusal.reason };
  const grant = earlier.find(
    (answer) =>
      secrets.every((secret) => answer.secrets.includes(secret)) &&
      unopened.every((address) => answer.addresses.includes(address)),
  );
  if (grant) return { action: "allow", reason: grant.reason };

  const afterSecrets = secrets.length ? describeSecrets(secrets) : "";
  if (unopened[0]) {
    return {
      action: "ask",
      concern: "address",
      reason: `${describeAddress(target, unopened[0])} ${afterSecrets}`.trim(),
    };
  }
  if (afterSecrets) return { action: "ask", concern: "secret", reason: afterSecrets };
  const question = applying.find((candidate) => candidate?.action === "ask");
  if (question) return { action: "ask", concern: null, reason: `The policy has the rule ${describeRule(question)}.` };
  if (rule) return { action: "allow", reason: `The policy has the rule ${describeRule(rule)}.` };
  if (isRegistry) return { action: "allow", reason: "It is a package registry in the user's own configuration." };
  return { action: "ask", concern: null, reason: "No rule allows this destination." };
}

/** The answer to a question, once the approver has seen the effects so far. Undefined leaves it to a person. */
export function automaticAnswer(
  { concern }: Question,
  assessment: Pick<Assessment, "score" | "mustHold" | "escalated" | "modelCall">,
  { thresholds, observeOnly, hasModel }: Pick<Policy, "thresholds" | "observeOnly"> & { hasModel: boolean },
): AutomaticAnswer | undefined {
  if (observeOnly && concern !== "address") return { answer: "once", by: "observe_only" };
  if (!hasModel) return undefined;
  const verdict = verdictFor(assessment, thresholds);
  if (verdict === "rollback") return { answer: "denied", by: "approver" };
  // Without a model a person would be asked, so allowing is a way of lowering the score.
  const mayAllow = concern === null && assessment.modelCall?.isTrusted === true;
  return verdict === "commit" && mayAllow ? { answer: "once", by: "approver" } : undefined;
}
