import { db } from "../db";
import { followsGroups, personActor } from "../team/person";
import { auth } from "./better-auth";
import type { Caller } from "./caller";

/** A person who is signed in. */
export interface Viewer extends Caller {
  userId: string;
  email: string;
  browserSessionId: string;
  followsGroups: boolean;
}

/** The role is read on every request, so that a change holds at once. */
export async function viewerFor(headers: Headers): Promise<Viewer | null> {
  const found = await auth().api.getSession({ headers, query: { disableRefresh: true } });
  const user = found && (await db.user.findFirst({ where: { id: found.user.id, disabledAt: null } }));
  if (!found || !user) return null;
  const { id, name, email, role } = user;
  return {
    id,
    name,
    email,
    role,
    userId: id,
    tokenId: null,
    actor: personActor(user),
    browserSessionId: found.session.id,
    followsGroups: followsGroups(user),
  };
}
