import { APPROVER, CONSOLE, SYSTEM } from "../audit/append";
import type { Transaction } from "../db";
import { query, sql } from "../db/sql";

interface Named {
  id: string;
  name: string;
  email: string;
}

/** Alphabets with letters that look like Latin ones. */
const LOOKS_LATIN = /[\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Armenian}\p{sc=Cherokee}]/u;

const withAddress = (name: string, email: string): string => `${name} (${email})`;

/** The name as the person gave it. */
export function givenName({ name, email }: Omit<Named, "id">): string {
  const suffix = withAddress("", email);
  return name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
}

/** The same for names that differ only in case, accents, spacing, punctuation or unseen characters. */
function likeness(name: string): string {
  return name
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]|\p{Default_Ignorable_Code_Point}/gu, "");
}

function couldMislead(name: string, email: string): boolean {
  if (name === email) return false;
  const isReserved = [SYSTEM, APPROVER, CONSOLE].some((actor) => likeness(actor.name) === likeness(name));
  return isReserved || likeness(name) === "" || name.normalize("NFKC").includes("@") || LOOKS_LATIN.test(name);
}

/**
 * Gives the name to store for a person. Pages and audit rows show that name alone, so it must mean one person: if another
 * has it or once had it, it gets the address after it, and so does the other's.
 */
export async function claimName(tx: Transaction, person: Named): Promise<string> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('caper.names'))`;
  const name = givenName(person);
  const isAlike = (other: string): boolean => likeness(other) === likeness(name);
  const others = await tx.user.findMany({ where: { id: { not: person.id } } });
  const namesakes = others.filter((other) => isAlike(givenName(other)));
  for (const { id, name: bare, email } of namesakes.filter((other) => givenName(other) === other.name)) {
    await tx.user.update({ where: { id }, data: { name: withAddress(bare, email) } });
  }
  // A change of profile is recorded under the name that it ends.
  const former = await query<{ name: string }>(
    sql`SELECT actor_name AS name FROM audit_events WHERE kind = 'user.updated' AND actor_id <> ${person.id}`,
    tx,
  );
  const isShared = namesakes.length > 0 || former.some((row) => isAlike(row.name));
  return isShared || couldMislead(name, person.email) ? withAddress(name, person.email) : name;
}
