import { assess } from "@/lib/approver/assess";
import { sha256 } from "@/lib/domain/common/sha256";
import { actKey, isTestReset } from "@/lib/domain/network/acts";
import { describeWish, formatDestination, pendingConnection } from "@/lib/domain/network/connection";
import type { ConnectionAnswer, ConnectionRequest } from "@/lib/domain/network/protocol";
import { type AutomaticAnswer, automaticAnswer, type Question, restrictedAddresses } from "@/lib/domain/network/ruling";
import { taskAsksFor } from "@/lib/domain/network/task";
import { divideReport } from "@/lib/domain/policies/divide-report";
import type { Report } from "@/lib/domain/report";
import { parseReport } from "@/lib/domain/stored-report";
import type { Assessment } from "@/lib/domain/verdict";
import { APPROVER, insertAudit, SYSTEM } from "../audit/append";
import { commandTopic } from "../commands/events";
import { judgingModel } from "../commands/model";
import type { CommandRecord } from "../commands/record";
import { sessionHistory } from "../commands/session-history";
import { factsSoFar, saveReport } from "../commands/stored-report";
import { transition } from "../commands/transition";
import { query, sql } from "../db/sql";
import { waitUntil } from "../db/wait-until";
import type { Ruled } from "../policies/in-force";
import { Problem } from "../problem";
import { amendmentFor } from "./always-allow";
import { insertHold, type NewHold } from "./holds";

const LONG_POLL_MS = 25_000;
const SETTLED: ConnectionAnswer = { kind: "settled" };

export interface Asking {
  command: CommandRecord;
  request: ConnectionRequest;
  reportText: string;
  /** All that cover the command. At least one of them asks, and none denies. */
  policies: Ruled[];
}

interface Weighed {
  inForce: Ruled;
  question: Question;
  assessment: Assessment;
  answered: AutomaticAnswer | undefined;
}

/** Lets the command run on without an answer, which denies the connection. */
export async function liftHold(id: string, reportHash: string | null, why: "expired" | "withdrawn"): Promise<void> {
  const set = { reason: null, score: null };
  await transition({ id, from: "held", to: "running", reportHash, kind: `network.${why}`, actor: SYSTEM, set });
}

/** Each policy that asks judges by its own terms. A refusal outranks a wait for a person, and that an approval. */
async function weigh({ command, request, policies }: Asking, report: Report, isAskedFor: boolean): Promise<Weighed> {
  const [model, history] = await Promise.all([judgingModel(), sessionHistory(command.sessionId)]);
  const questions = policies.flatMap((inForce) =>
    inForce.ruling.action === "ask" ? { inForce, question: inForce.ruling } : [],
  );
  const weighed = await Promise.all(
    questions.map(async ({ inForce, question }): Promise<Weighed> => {
      const [{ policy }] = divideReport(report, request.places, [inForce]);
      const assessment = await assess({ report, policy, history, model });
      const answered = automaticAnswer(question, assessment, { ...policy, hasModel: model !== null, isAskedFor });
      return { inForce, question, assessment, answered };
    }),
  );
  const rank = ({ answered, assessment }: Weighed): number =>
    (answered?.answer === "denied" ? 2000 : answered ? 0 : 1000) + assessment.score;
  return weighed.reduce((strictest, other) => (rank(other) > rank(strictest) ? other : strictest));
}

/** The approver looks at the effects so far. What it cannot settle holds the command for a person. */
export async function putQuestion(asking: Asking): Promise<ConnectionAnswer> {
  const { command, request, reportText, policies } = asking;
  const report = parseReport(reportText);
  const pending = report && pendingConnection(report.network);
  if (!report || !pending) throw new Problem("invalid-request", "The report names no pending connection.");

  const { inForce, question, assessment, answered } = await weigh(asking, report, taskAsksFor(report, pending));
  const { score } = assessment;
  const destination = formatDestination(pending);
  const reportHash = sha256(reportText);
  const hold: NewHold = {
    commandId: command.id,
    reportHash,
    sessionId: command.sessionId,
    target: request.target,
    destination,
    addresses: restrictedAddresses(request.target),
    via: request.via,
    secrets: [...request.secrets, ...request.carried],
    access: request.access,
    acts: [...new Set(request.acts.filter((act) => !isTestReset(act)).map(actKey))],
    // A name that had to be masked must not enter a policy.
    amendment: pending.host === request.target.host ? amendmentFor(request, inForce) : null,
    assessment,
    answered,
  };
  const reason = `It asked to ${describeWish(pending)}. ${question.reason}`;
  const data = { destination, score, reportHash, policyVersion: inForce.version };

  if (answered) {
    const entry = {
      kind: "network.assessed",
      actor: APPROVER,
      commandId: command.id,
      reason,
      data: { ...data, ...answered },
    };
    await query(sql`WITH hold AS (${insertHold(hold, sql`(SELECT 1) AS once`)}) ${insertAudit([entry])}`);
    return SETTLED;
  }

  // The worker asks one question at a time, so it has given up on any hold that still stands.
  if (command.hold === "connection") await liftHold(command.id, command.reportHash, "withdrawn");
  const expiresInMs = Math.min(...policies.map(({ policy }) => policy.connectionExpirySeconds)) * 1000;
  const isHeld = await transition({
    id: command.id,
    from: "running",
    to: "held",
    kind: "network.held",
    actor: APPROVER,
    reason,
    data,
    set: {
      ...factsSoFar(report),
      hold: "connection",
      policyFolders: [...new Set([inForce, ...policies].map(({ workspace }) => workspace))],
      reportHash,
      score,
      reason,
      deadlineAt: new Date(Date.now() + expiresInMs),
    },
    also: [saveReport({ report: reportText, stdoutBase64: "", stderrBase64: "" }), insertHold(hold, sql`moved`)],
  });
  return isHeld ? { kind: "held", reportHash, expiresInMs } : SETTLED;
}

async function timeLeft(id: string, reportHash: string): Promise<number | undefined> {
  const [held] = await query<{ deadline: Date }>(sql`
    SELECT deadline_at AS deadline FROM commands WHERE id = ${id} AND hold = 'connection' AND report_hash = ${reportHash}`);
  return held && held.deadline.getTime() - Date.now();
}

export async function awaitAnswer(id: string, reportHash: string, signal: AbortSignal): Promise<ConnectionAnswer> {
  const expiresInMs = await waitUntil({
    topic: commandTopic(id),
    ms: Math.min((await timeLeft(id, reportHash)) ?? 0, LONG_POLL_MS),
    signal,
    read: () => timeLeft(id, reportHash),
    done: (left) => left === undefined,
  });
  if (expiresInMs === undefined) return SETTLED;
  if (expiresInMs > 0) return { kind: "held", reportHash, expiresInMs };
  await liftHold(id, reportHash, "expired");
  return SETTLED;
}
