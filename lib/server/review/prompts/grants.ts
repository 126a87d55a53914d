import { sha256 } from "@/lib/domain/common/sha256";
import { REWIND } from "@/lib/domain/review/answers";
import type { Grant, PromptAnswer } from "@/lib/domain/review/prompt";
import { appendAudit } from "../../audit/append";
import type { Caller } from "../../auth/caller";
import { decideCommand, joinedApprovals } from "../../commands/decide";
import { findCommand, noSuchCommand } from "../../commands/record";
import { db } from "../../db";
import { query, sql } from "../../db/sql";
import { newSecret } from "../../ids";
import { policyForReview } from "../../policies/in-force";
import { Problem } from "../../problem";
import { holderOf } from "./keys";

/** A yes that comes sooner is a key that was meant for something else, or a program's. */
const READING_MS = 1000;

/** Refuses where policy would not let the key's holder approve the hold. */
export async function issueGrant(agent: Caller, id: string, key: string): Promise<Grant> {
  const { keyId, person } = await holderOf(agent, key);
  const command = await findCommand(id);
  if (command?.tokenId !== agent.tokenId) throw noSuchCommand();
  const { state, reportHash, deadlineAt } = command;
  if (state !== "held" || !reportHash || !deadlineAt) {
    throw new Problem("wrong-state", "The command does not wait for a decision.", { id });
  }
  if (command.tool === REWIND) throw new Problem("forbidden", "A rewind is not decided in an agent's prompt.", { id });
  const joined = await joinedApprovals(person, command, (await policyForReview(command)).policy);
  const grant = newSecret();
  await query(sql`DELETE FROM prompt_grants WHERE expires_at < now()`);
  await db.$transaction(async (tx) => {
    await query(
      sql`INSERT INTO prompt_grants (secret_hash, key_id, command_id, report_hash, expires_at)
        VALUES (${sha256(grant)}, ${keyId}, ${id}, ${reportHash}, ${deadlineAt})`,
      tx,
    );
    await appendAudit(tx, { kind: "command.prompted", actor: agent.actor, commandId: id, data: { reportHash } });
  });
  return { grant, reportHash, expiresAt: deadlineAt.toISOString(), needsSecondReviewer: joined === "alone" };
}

/** Uses the grant up, whatever comes of it, and records the answer as the decision of the key's holder. */
export async function redeemGrant(agent: Caller, id: string, answer: PromptAnswer): Promise<void> {
  const { key, grant, verdict, comment } = answer;
  const { keyId, person } = await holderOf(agent, key);
  const [used] = await query<{ reportHash: string; isHasty: boolean }>(sql`
    DELETE FROM prompt_grants
    WHERE secret_hash = ${sha256(grant)} AND key_id = ${keyId} AND command_id = ${id} AND expires_at > now()
    RETURNING report_hash AS "reportHash", created_at > now() - make_interval(secs => ${READING_MS / 1000}) AS "isHasty"`);
  if (!used) throw new Problem("gone", "This question was answered already, or its hold has expired.", { id });
  if (used.isHasty && verdict === "commit") {
    throw new Problem("refused", "The answer came before a person could have read the question.", { id });
  }
  await decideCommand(person, id, { verdict, comment, reportHash: used.reportHash }, "prompt");
}
