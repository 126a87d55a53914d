import { sha256 } from "@/lib/domain/common/sha256";
import type { User } from "@/lib/generated/prisma/client";
import { appendAudit, CONSOLE } from "../audit/append";
import { db, type Transaction } from "../db";
import { query, sql } from "../db/sql";
import { newId, newSecret } from "../ids";
import { findActivePerson } from "./person";

const LIFETIME_MS = 60 * 60_000;
const RESET_MS = 15 * 60_000;
const FIRST_ADMIN = { name: "Admin", email: "admin@caper.invalid", role: "admin", emailVerified: true } as const;

const identifierOf = (secret: string): string => `sign-in-link:${sha256(secret)}`;

async function firstAdmin(): Promise<User> {
  const admins = { where: { role: "admin", disabledAt: null }, orderBy: { createdAt: "asc" } } as const;
  const existing = await db.user.findFirst(admins);
  if (existing) return existing;
  await db.$transaction(async (tx) => {
    const [created] = await tx.user.createManyAndReturn({
      data: { id: newId(), ...FIRST_ADMIN },
      skipDuplicates: true,
    });
    if (!created) return;
    const data = { userId: created.id, email: created.email, role: created.role };
    await appendAudit(tx, { kind: "user.created", actor: CONSOLE, data });
  });
  return db.user.findFirstOrThrow(admins);
}

/** On the server's machine: a link that signs in once, within an hour. By default as the first admin, made if need be. */
export async function createSignInLink(baseUrl: string, email?: string): Promise<string> {
  const person = email ? await findActivePerson(email) : await firstAdmin();
  const secret = newSecret();
  const now = Date.now();
  await db.$transaction(async (tx) => {
    await tx.verification.deleteMany({ where: { expiresAt: { lt: new Date(now) } } });
    await tx.verification.create({
      data: { id: newId(), identifier: identifierOf(secret), value: person.id, expiresAt: new Date(now + LIFETIME_MS) },
    });
    await appendAudit(tx, {
      kind: "user.link_created",
      actor: CONSOLE,
      data: { userId: person.id, email: person.email },
    });
  });
  return new URL(`/api/auth/link?token=${secret}`, baseUrl).href;
}

/** Uses the link up, and returns the id of the person whom it signs in. */
export async function redeemSignInLink(secret: string): Promise<string | undefined> {
  const [link] = await query<{ value: string }>(
    sql`DELETE FROM verifications WHERE identifier = ${identifierOf(secret)} AND expires_at > now() RETURNING value`,
  );
  return link?.value;
}

const resetOf = (browserSessionId: string): string => `password-reset:${browserSessionId}`;

/** A link is also the way back from a lost password, so for a while its session may set one without the old one. */
export async function allowPasswordReset(browserSessionId: string): Promise<void> {
  const expiresAt = new Date(Date.now() + RESET_MS);
  await db.verification.create({ data: { id: newId(), identifier: resetOf(browserSessionId), value: "", expiresAt } });
}

export async function mayResetPassword(browserSessionId: string): Promise<boolean> {
  const where = { identifier: resetOf(browserSessionId), expiresAt: { gt: new Date() } };
  return (await db.verification.count({ where })) > 0;
}

export async function endPasswordReset(tx: Transaction, browserSessionId: string): Promise<void> {
  await tx.verification.deleteMany({ where: { identifier: resetOf(browserSessionId) } });
}
