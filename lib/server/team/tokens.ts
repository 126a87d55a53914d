import { z } from "zod";
import { sha256 } from "@/lib/domain/common/sha256";
import { can, ROLES, type Role, tokenRolesFor } from "@/lib/domain/roles";
import type { Prisma, Token } from "@/lib/generated/prisma/client";
import { type Actor, appendAudit, CONSOLE } from "../audit/append";
import { authorize, type Caller, callerForToken } from "../auth/caller";
import { workerTopic } from "../commands/events";
import { db, type Transaction } from "../db";
import { notifyExpression } from "../db/notifications";
import { sql } from "../db/sql";
import { newId, newSecret } from "../ids";
import { Problem, parseOrRefuse } from "../problem";
import { findActivePerson, nameSchema } from "./person";

const requestSchema = z.object({ name: nameSchema, role: z.enum(ROLES, `role must be one of ${ROLES.join(", ")}`) });
const LISTED = {
  omit: { secretHash: true, replacedHash: true },
  include: { owner: { select: { name: true, email: true } } },
} as const;

export type TokenSummary = Prisma.TokenGetPayload<typeof LISTED>;

/** How long a replaced secret works if the new one is never used. */
const REPLACEMENT_MS = 24 * 60 * 60_000;

/** A secret, and what is stored of it. */
export function newTokenSecret(): { secret: string; stored: { secretHash: string; prefix: string } } {
  const secret = `caper_${newSecret()}`;
  return { secret, stored: { secretHash: sha256(secret), prefix: secret.slice(0, 12) } };
}

async function issue(actor: Actor, request: unknown, owner: { id: string; role: Role } | null): Promise<string> {
  const { name, role } = parseOrRefuse(requestSchema, request);
  if (owner && !tokenRolesFor(owner.role).includes(role)) {
    throw new Problem("forbidden", `Someone with the role ${owner.role} cannot own a token with the role ${role}.`);
  }
  const { secret, stored } = newTokenSecret();
  const token = { id: newId(), name, role, ownerId: owner?.id, ...stored };
  await db.$transaction(async (tx) => {
    await tx.token.create({ data: token });
    await appendAudit(tx, {
      kind: "token.created",
      actor,
      data: { tokenId: token.id, name, role, ownerId: owner?.id },
    });
  });
  return secret;
}

/** On the server's machine. Returns the secret, which is stored only as a hash. Without `email`, nobody owns it. */
export async function createToken(request: { role: Role; name?: string; email?: string }): Promise<string> {
  const { role, name = `${role} token`, email } = request;
  return issue(CONSOLE, { role, name }, email ? await findActivePerson(email) : null);
}

export async function createTokenFor(caller: Caller, request: { name: string; role: string }): Promise<string> {
  authorize(caller, "ownTokens");
  return issue(caller.actor, request, caller.userId ? { id: caller.userId, role: caller.role } : null);
}

export async function isTokenValid(secret: string): Promise<boolean> {
  return (await callerForToken(secret)) !== null;
}

/** An admin, like the server's console, manages every token, and anyone else their own. */
function managedBy(caller: Caller | undefined): Prisma.TokenWhereInput {
  if (!caller || can(caller.role, "manageTeam")) return {};
  authorize(caller, "ownTokens");
  return caller.userId ? { ownerId: caller.userId } : { id: caller.id };
}

/** Hosted workers' own tokens come and go with them, and are not listed. */
export function listTokens(caller?: Caller): Promise<TokenSummary[]> {
  return db.token.findMany({
    ...LISTED,
    where: { ...managedBy(caller), parentId: null },
    orderBy: [{ revokedAt: { sort: "desc", nulls: "first" } }, { id: "desc" }],
  });
}

/** After a revocation: ends these tokens' open polls, and revokes the tokens that they have issued. */
export async function followRevocation(tx: Transaction, tokens: { id: string }[]): Promise<void> {
  const ids = tokens.map(({ id }) => id);
  if (ids.length === 0) return;
  for (const { id } of await tx.worker.findMany({ where: { tokenId: { in: ids } } })) {
    const wake = notifyExpression(sql`${[workerTopic(id)]}::text[]`, sql`'null'::json`, false);
    await tx.$executeRaw(sql`SELECT ${wake}`);
  }
  const issued = await tx.token.updateManyAndReturn({
    where: { parentId: { in: ids }, revokedAt: null },
    data: { revokedAt: new Date() },
  });
  await followRevocation(tx, issued);
}

export async function revokeMatching(
  tx: Transaction,
  actor: Actor,
  where: Prisma.TokenWhereInput,
  reason?: string,
): Promise<void> {
  const revoked = await tx.token.updateManyAndReturn({
    where: { ...where, revokedAt: null },
    data: { revokedAt: new Date() },
  });
  await followRevocation(tx, revoked);
  for (const { id: tokenId, name, role, ownerId } of revoked) {
    await appendAudit(tx, { kind: "token.revoked", actor, reason, data: { tokenId, name, role, ownerId } });
  }
}

async function findManaged(id: string, caller?: Caller): Promise<Token> {
  const token = await db.token.findFirst({ where: { AND: [{ id }, managedBy(caller)] } });
  if (!token) throw new Problem("not-found", "There is no such token. List the tokens to see their ids.");
  return token;
}

async function revoke(id: string, caller?: Caller): Promise<void> {
  await findManaged(id, caller);
  await db.$transaction((tx) => revokeMatching(tx, caller?.actor ?? CONSOLE, { id }));
}

/** On the server's machine. */
export function revokeToken(id: string): Promise<void> {
  return revoke(id);
}

export function revokeTokenAs(caller: Caller, id: string): Promise<void> {
  return revoke(id, caller);
}

/** Whoever replaces a token learns its secret, so no one may come by another person's voice or a second one. */
export function mayReplace(caller: Caller, { ownerId, role }: Pick<Token, "ownerId" | "role">): boolean {
  return ownerId === null ? can(caller.role, "manageTeam") && !can(role, "read") : ownerId === caller.userId;
}

/**
 * Gives a token a new secret. Its workers, sessions, holds and undo belong to the token, so they stay. Without a
 * caller, it is done on the server's machine.
 */
export async function replaceToken(id: string, caller?: Caller): Promise<string> {
  const token = await findManaged(id, caller);
  if (caller && !mayReplace(caller, token)) {
    throw new Problem("forbidden", "Only its owner can replace this token. You can revoke it.");
  }
  const { secret, stored } = newTokenSecret();
  const { name, role, ownerId, secretHash, replacedHash } = token;
  // After a replacement whose secret was never used, the one to keep working is still the first.
  const earlier = { replacedHash: replacedHash ?? secretHash, replacedUntil: token.replacedUntil };
  earlier.replacedUntil ??= new Date(Date.now() + REPLACEMENT_MS);
  await db.$transaction(async (tx) => {
    const where = { id, secretHash, replacedHash, revokedAt: null, parentId: null };
    const { count } = await tx.token.updateMany({ where, data: { ...stored, ...earlier } });
    if (count === 0) throw new Problem("wrong-state", "This token was revoked, or has just been replaced.");
    const data = { tokenId: id, name, role, ownerId };
    await appendAudit(tx, { kind: "token.replaced", actor: caller?.actor ?? CONSOLE, data });
  });
  return secret;
}
