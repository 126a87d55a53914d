import { sha256 } from "@/lib/domain/common/sha256";
import type { AuditEvent } from "@/lib/generated/prisma/client";

/** The `previousHash` of the first event. */
export const GENESIS_HASH = "0".repeat(64);

function field(value: string | null): string {
  return value === null ? "-" : `${Buffer.byteLength(value)}:${value}`;
}

/** The hash that the database's `audit_link` trigger gives an event, computed without trusting the database. */
export function hashAuditEvent(event: Omit<AuditEvent, "hash">): string {
  const { previousHash, seq, at, kind, actorType, actorId, actorName, commandId, reason, data } = event;
  const fields = [previousHash, String(seq), at.toISOString(), kind, actorType, actorId, actorName, commandId, reason];
  return sha256(`caper-audit-1${[...fields, data].map(field).join("")}`);
}
