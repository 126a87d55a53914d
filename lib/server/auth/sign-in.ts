import { isAPIError } from "better-auth/api";
import { hashPassword, verifyPassword } from "better-auth/crypto";
import { headers } from "next/headers";
import { z } from "zod";
import { can } from "@/lib/domain/roles";
import { appendAudit } from "../audit/append";
import { db } from "../db";
import { newId } from "../ids";
import { Problem, parseOrRefuse } from "../problem";
import { findInvitation } from "../team/invitations";
import { addPerson } from "../team/joining";
import { claimName } from "../team/names";
import { emailSchema, nameSchema, passwordSchema } from "../team/person";
import { endPasswordReset, mayResetPassword } from "../team/sign-in-link";
import { forgetAttempts, mayTryPassword } from "./attempts";
import { auth } from "./better-auth";
import { isSignInError, signInErrorMessage } from "./errors";
import { OIDC_PROVIDER } from "./oidc/admit";
import { CONNECT_HEADER, INVITATION_HEADER } from "./oidc/plugin";
import { getViewer, type Viewer } from "./viewer";

const PASSWORD_PROVIDER = "credential";
const TOO_MANY = "Too many attempts. Wait five minutes, then try again.";

export async function signInWithPassword({ email, password }: { email: string; password: string }): Promise<void> {
  try {
    await auth().api.signInEmail({ body: { email: email.trim(), password }, headers: await headers() });
  } catch (error) {
    if (!isAPIError(error) || error.statusCode >= 500) throw error;
    if (error.statusCode === 429) throw new Problem("rate-limited", TOO_MANY);
    const code = error.body?.code;
    throw new Problem("unauthenticated", isSignInError(code) ? signInErrorMessage(code) : "Wrong email or password.");
  }
}

/** A path on this site, whatever the address asked for. */
export function localPath(next: string | null | undefined): string {
  return next && /^\/(?![/\\])[\x21-\x7e]*$/.test(next) ? next : "/";
}

/** Returns the provider's address to send the browser to. */
export async function startOidcSignIn(next: string, from: { invitation: string } | { connect: true }): Promise<string> {
  const asked = new Headers(await headers());
  if ("connect" in from) asked.set(CONNECT_HEADER, "1");
  else asked.set(INVITATION_HEADER, encodeURIComponent(from.invitation.slice(0, 200)));
  const body = { provider: OIDC_PROVIDER, callbackURL: localPath(next), errorCallbackURL: "/sign-in" };
  const started = await auth()
    .api.signInSocial({ body, headers: asked })
    .catch((error: unknown) => (isAPIError(error) ? undefined : Promise.reject(error)));
  if (started?.url) return started.url;
  throw new Problem("unavailable", "The sign-in provider cannot be reached. Ask an admin to check CAPER_OIDC_ISSUER.");
}

export async function acceptInvitation(form: { secret: string; name: string; password: string }): Promise<void> {
  const { name, password } = parseOrRefuse(z.object({ name: nameSchema, password: passwordSchema }), form);
  const gone = new Problem("gone", signInErrorMessage("invitation_gone"));
  const invitation = await findInvitation(form.secret);
  if (!invitation) throw gone;
  const { email, role } = invitation;
  const wayIn = { providerId: PASSWORD_PROVIDER, password: await hashPassword(password) };
  if (!(await addPerson({ name, email, role, roleFromGroups: false }, wayIn, invitation.id))) throw gone;
  await forgetAttempts(email);
  await signInWithPassword({ email, password });
}

export async function signOut(): Promise<void> {
  const viewer = await getViewer();
  await auth().api.signOut({ headers: await headers() });
  if (viewer) await db.$transaction((tx) => appendAudit(tx, { kind: "user.signed_out", actor: viewer.actor }));
}

export async function updateAccount(viewer: Viewer, form: { name: string; email: string }): Promise<void> {
  const { name: wanted, email } = parseOrRefuse(z.object({ name: nameSchema, email: emailSchema }), form);
  if (email !== viewer.email) {
    // Nobody checks the new address, and OIDC would sign its real owner in to this account.
    if (!can(viewer.role, "manageTeam")) throw new Problem("forbidden", "Only an admin can change their address.");
    if (await db.user.findUnique({ where: { email } })) throw new Problem("wrong-state", `${email} is in use already.`);
  }
  await db.$transaction(async (tx) => {
    const name = await claimName(tx, { id: viewer.userId, name: wanted, email });
    await tx.user.update({ where: { id: viewer.userId }, data: { name, email } });
    const data = { userId: viewer.userId, name, email, previousEmail: viewer.email };
    await appendAudit(tx, { kind: "user.updated", actor: viewer.actor, data });
  });
}

export async function isProviderConnected({ userId }: Viewer): Promise<boolean> {
  return (await db.account.count({ where: { userId, providerId: OIDC_PROVIDER } })) > 0;
}

async function passwordHash({ userId, browserSessionId }: Viewer): Promise<string | null> {
  if (await mayResetPassword(browserSessionId)) return null;
  const account = await db.account.findFirst({ where: { userId, providerId: PASSWORD_PROVIDER } });
  return account?.password ?? null;
}

/** Whether `setPassword` asks for a current one. Just after signing in with a link, it does not. */
export async function hasPassword(viewer: Viewer): Promise<boolean> {
  return (await passwordHash(viewer)) !== null;
}

/** Changing a password needs the current one, and signs the person out everywhere else. */
export async function setPassword(viewer: Viewer, form: { password: string; currentPassword?: string }): Promise<void> {
  const { userId, email, browserSessionId, actor } = viewer;
  const chosen = parseOrRefuse(passwordSchema, form.password);
  const hash = await passwordHash(viewer);
  if (hash) {
    if (!(await mayTryPassword(email, await headers()))) throw new Problem("rate-limited", TOO_MANY);
    if (!(await verifyPassword({ hash, password: form.currentPassword ?? "" }))) {
      throw new Problem("forbidden", "The current password is wrong.");
    }
  }
  const key = { providerId: PASSWORD_PROVIDER, accountId: userId };
  const password = await hashPassword(chosen);
  await db.$transaction(async (tx) => {
    await tx.account.upsert({
      where: { providerId_accountId: key },
      create: { id: newId(), ...key, userId, password },
      update: { password },
    });
    await tx.browserSession.deleteMany({ where: { userId, id: { not: browserSessionId } } });
    await endPasswordReset(tx, browserSessionId);
    await appendAudit(tx, { kind: "user.password_changed", actor });
  });
}
