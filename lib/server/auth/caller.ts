import { sha256 } from "@/lib/domain/common/sha256";
import { can, type Permission, type Role, rolesWith } from "@/lib/domain/roles";
import type { Actor } from "../audit/append";
import { query, type Sql, sql } from "../db/sql";
import { Problem } from "../problem";

/** Whoever makes a request: a token, or a person in a browser. */
export interface Caller {
  /** The token's id, or else the person's. */
  id: string;
  name: string;
  role: Role;
  /** The person, who may be the token's owner. Null for a token made on the server's machine. */
  userId: string | null;
  tokenId: string | null;
  actor: Actor;
  /**
   * For the tokens of a hosted worker and its agent. They have none of a person's reach, so `userId` is null, and
   * `ownerId` only says whose commands theirs count as.
   */
  enrolled?: { parentId: string; ownerId: string | null };
}

export function authorize(caller: Caller, permission: Permission): void {
  if (can(caller.role, permission)) return;
  const needed = new Intl.ListFormat("en", { type: "disjunction" }).format(rolesWith(permission));
  throw new Problem("forbidden", `This needs the role ${needed}, and yours is ${caller.role}. Ask an admin.`);
}

interface TokenRow {
  id: string;
  name: string;
  role: Role;
  ownerId: string | null;
  ownerName: string | null;
  parentId: string | null;
  usedLately: boolean | null;
  endsReplacement: boolean;
}

/** Whether the token `t` has this secret, or had it before a replacement that is still under way. */
export function hasSecret(secret: string): Sql {
  const hash = sha256(secret);
  return sql`(t.secret_hash = ${hash} OR (t.replaced_hash = ${hash} AND t.replaced_until > now()))`;
}

/** Never cached, so that a revocation holds at once on every replica. */
export async function callerForToken(secret: string): Promise<Caller | null> {
  const [token] = await query<TokenRow>(sql`
    SELECT t.id, t.name, t.role, t.owner_id AS "ownerId", u.name AS "ownerName", t.parent_id AS "parentId",
      t.last_used_at > now() - interval '1 minute' AS "usedLately",
      t.replaced_hash IS NOT NULL AND t.secret_hash = ${sha256(secret)} AS "endsReplacement"
    FROM tokens t LEFT JOIN users u ON u.id = t.owner_id
    WHERE ${hasSecret(secret)} AND t.revoked_at IS NULL AND u.disabled_at IS NULL`);
  if (!token) return null;
  const { id, role, ownerId, ownerName, parentId } = token;
  if (!token.usedLately) await query(sql`UPDATE tokens SET last_used_at = now() WHERE id = ${id}`);
  if (token.endsReplacement) {
    await query(sql`
      UPDATE tokens SET replaced_hash = NULL, replaced_until = NULL WHERE id = ${id} AND secret_hash = ${sha256(secret)}`);
  }
  const name = ownerName ? `${token.name} (${ownerName})` : token.name;
  const caller: Caller = { id, name, role, userId: ownerId, tokenId: id, actor: { type: "token", id, name } };
  return parentId ? { ...caller, userId: null, enrolled: { parentId, ownerId } } : caller;
}
