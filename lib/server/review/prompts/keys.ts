import { sha256 } from "@/lib/domain/common/sha256";
import { appendAudit } from "../../audit/append";
import { authorize, type Caller, callerForToken } from "../../auth/caller";
import { db } from "../../db";
import { newId, newSecret } from "../../ids";
import { Problem } from "../../problem";
import { personActor } from "../../team/person";
import { personBehind } from "../approvals";

const SIGN_IN_AGAIN = "Run `caper review --sign-in`.";

function ownerOf({ enrolled, userId }: Caller): Promise<string | undefined> {
  return personBehind({ ownerId: enrolled?.ownerId ?? userId });
}

/** Gives the key with which the caller answers this agent token's holds in a prompt. It replaces their earlier one. */
export async function createPromptKey(caller: Caller, agentToken: string): Promise<string> {
  authorize(caller, "decide");
  const { tokenId, userId } = caller;
  if (!tokenId || !userId) {
    throw new Problem("invalid-request", "An answer in a prompt is a person's, so this needs a token that one owns.");
  }
  const agent = await callerForToken(agentToken);
  if (agent?.role !== "agent" || (await ownerOf(agent)) !== userId) {
    throw new Problem("forbidden", "This machine's agent token is not yours, so its holds are not put to you.");
  }
  const key = newSecret();
  const pair = { tokenId, agentTokenId: agent.id };
  await db.$transaction(async (tx) => {
    await tx.promptKey.deleteMany({ where: pair });
    await tx.promptKey.create({ data: { id: newId(), secretHash: sha256(key), ...pair } });
    await appendAudit(tx, { kind: "token.prompts_enabled", actor: caller.actor, data: pair });
  });
  return key;
}

/** The person whom a key stands for, as they are today. It works only together with its own agent token. */
export async function holderOf(agent: Caller, key: string): Promise<{ keyId: string; person: Caller }> {
  const found = await db.promptKey.findFirst({ where: { secretHash: sha256(key), agentTokenId: agent.tokenId ?? "" } });
  const token =
    found && (await db.token.findFirst({ where: { id: found.tokenId, revokedAt: null }, include: { owner: true } }));
  const owner = token?.owner;
  if (!found || !owner || owner.disabledAt || (await ownerOf(agent)) !== owner.id) {
    throw new Problem("forbidden", `This prompt key is unknown, revoked, or for another token. ${SIGN_IN_AGAIN}`);
  }
  const { id, name, role } = owner;
  const person = { id, name, role, userId: id, tokenId: null, actor: personActor(owner) };
  authorize(person, "decide");
  return { keyId: found.id, person };
}
