import { z } from "zod";
import { PERSON_ROLES } from "@/lib/domain/roles";
import type { User } from "@/lib/generated/prisma/client";
import type { Actor } from "../audit/append";
import { db } from "../db";
import { Problem } from "../problem";
import { settings } from "../settings";

export const PASSWORD_LENGTH = { min: 10, max: 128 };

export const nameSchema = z
  .string()
  .trim()
  .min(1, "name is empty; give one")
  .max(100, "name is longer than 100 characters")
  .regex(/^\P{Cc}*$/u, "name contains a control character");
export const emailSchema = z.string().trim().toLowerCase().max(254).pipe(z.email("email is not a valid address"));
export const personRoleSchema = z.enum(PERSON_ROLES, `role must be one of ${PERSON_ROLES.join(", ")}`);
export const passwordSchema = z
  .string()
  .min(PASSWORD_LENGTH.min, `password must have at least ${PASSWORD_LENGTH.min} characters`)
  .max(PASSWORD_LENGTH.max, `password must have at most ${PASSWORD_LENGTH.max} characters`);

export function personActor({ id, name }: { id: string; name: string }): Actor {
  return { type: "user", id, name };
}

/** Such a person signs in only at the provider, since a password would outlast their place in the group. */
export function followsGroups({ roleFromGroups }: Pick<User, "roleFromGroups">): boolean {
  return roleFromGroups && settings().oidc?.roleGroups !== undefined;
}

export async function findActivePerson(email: string): Promise<User> {
  const person = await db.user.findUnique({ where: { email: email.trim().toLowerCase() } });
  if (!person) throw new Problem("not-found", `Nobody on the team has the address ${email}. Invite them first.`);
  if (person.disabledAt)
    throw new Problem("wrong-state", `${email} is disabled. An admin can enable them on the Team page.`);
  return person;
}
