import { isAddress, WORKER_HOST } from "@/lib/domain/network/addresses";
import { formatDestination } from "@/lib/domain/network/connection";
import type { ConnectionAnswer, ConnectionCall, ConnectionRequest } from "@/lib/domain/network/protocol";
import { matchRule } from "@/lib/domain/network/rules";
import { ruleOn } from "@/lib/domain/network/ruling";
import { maskText } from "@/lib/domain/secrets/mask";
import { insertAudit, SYSTEM } from "../audit/append";
import type { CommandRecord } from "../commands/record";
import { query } from "../db/sql";
import { rulingsOn } from "../policies/in-force";
import { Problem } from "../problem";
import { findAssigned, type KnownWorker } from "../workers/route";
import { type PastHold, pastHolds } from "./holds";
import { awaitAnswer, liftHold, putQuestion } from "./live-hold";
import { ownEndpoints } from "./own-endpoints";
import { ALLOWED_EVENT } from "./traffic";

/** The audit history can never be erased, and a name that a command made up after reading a secret may spell it out. */
function auditedDestination({ target, secrets, carried }: ConnectionRequest, earlier: PastHold[]): string {
  if (earlier[0]) return earlier[0].destination;
  const isSafe = secrets.length + carried.length === 0 || isAddress(target.host) || target.host === WORKER_HOST;
  return isSafe ? maskText(formatDestination(target)) : `(name withheld):${target.port}`;
}

async function ask(
  worker: KnownWorker,
  command: CommandRecord,
  { request, report }: Extract<ConnectionCall, { kind: "ask" }>,
): Promise<ConnectionAnswer> {
  if (command.state !== "running" && command.hold !== "connection") {
    return { kind: "denied", reason: "The command is no longer running." };
  }
  const [earlier, own] = await Promise.all([pastHolds(command, request), ownEndpoints(request.app, worker.machine)]);
  const circumstances = { registries: worker.registries, earlier, own };
  const policies = await rulingsOn(request, circumstances);
  const [{ ruling, version: policyVersion }] = policies;
  const { reason } = ruling;
  const isOpaque = policies.every(({ policy }) => matchRule(policy.networkRules, request.target)?.inspect === false);
  if (ruling.action === "ask") {
    if (report === undefined) return { kind: "needs_report", reason, isOpaque };
    return putQuestion({ command, request, reportText: report, policies });
  }

  const isAllowed = ruling.action === "allow";
  // An allowed name comes back with its addresses, and is recorded then.
  if (request.resolved || !isAllowed) {
    const { via, method, access, target } = request;
    const destination = auditedDestination(request, earlier);
    const data = { destination, addresses: target.addresses, via, method, access, policyVersion };
    const kind = isAllowed ? ALLOWED_EVENT : "network.denied";
    await query(
      insertAudit([
        {
          kind,
          actor: SYSTEM,
          commandId: command.id,
          reason: `${via === "listen" ? "Opening " : ""}${destination}. ${reason}`,
          data,
        },
      ]),
    );
  }
  const writing = { ...request, access: "write" } as const;
  const mayWrite =
    isAllowed && policies.every(({ policy }) => ruleOn(writing, { ...circumstances, policy }).action === "allow");
  return { kind: isAllowed ? "allowed" : "denied", reason, isOpaque, mayWrite };
}

/** Answers a worker's call about one of its own commands' connections. */
export async function answerConnectionCall(
  worker: KnownWorker,
  id: string,
  call: ConnectionCall,
  signal: AbortSignal,
): Promise<ConnectionAnswer> {
  const command = await findAssigned(worker, id);
  if (!command) throw new Problem("not-found", "This worker has no such command.");
  switch (call.kind) {
    case "ask":
      return ask(worker, command, call);
    case "wait":
      return awaitAnswer(id, call.reportHash, signal);
    case "withdraw":
      if (command.hold === "connection") await liftHold(id, command.reportHash, "withdrawn");
      return { kind: "settled" };
  }
}
