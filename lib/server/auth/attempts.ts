import { sha256 } from "@/lib/domain/common/sha256";
import { query, sql } from "../db/sql";

const PER_ACCOUNT = 10;
const PER_ADDRESS = 100;

const accountKey = (email: string): string => `account:${sha256(email.trim().toLowerCase())}`;

async function count(key: string): Promise<number> {
  const [row] = await query<{ count: number }>(sql`
    INSERT INTO sign_in_attempts AS a (key, count, resets_at) VALUES (${key}, 1, now() + interval '5 minutes')
    ON CONFLICT (key) DO UPDATE SET count = a.count + 1 RETURNING count`);
  return row?.count ?? 1;
}

/**
 * Counts an attempt at a password, in the database so that replicas share the limit. False when there have been too
 * many in five minutes. A client can forge its address, so the limit that protects an account does not use it.
 */
export async function mayTryPassword(email: string, headers: Headers | undefined): Promise<boolean> {
  await query(sql`DELETE FROM sign_in_attempts WHERE resets_at < now()`);
  const address = headers?.get("x-forwarded-for")?.split(",").at(-1)?.trim() ?? "";
  return (await count(`address:${sha256(address)}`)) <= PER_ADDRESS && (await count(accountKey(email))) <= PER_ACCOUNT;
}

export async function forgetAttempts(email: string): Promise<void> {
  await query(sql`DELETE FROM sign_in_attempts WHERE key = ${accountKey(email)}`);
}
