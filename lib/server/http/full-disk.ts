import type { CommandObject } from "@/lib/domain/command";
import { isFinal } from "@/lib/domain/states";
import { homeShortage, withShortage } from "@/lib/machine/disk";
import { isDatabaseFull, isOutage } from "../db/outage";
import { query, sql } from "../db/sql";
import { Problem } from "../problem";
import { problemResponse } from "./responses";
import type { Handler } from "./route";

/** Clients retry any other 503 for a minute, because it leaves open whether the command was queued. */
function notQueued(cause: string): Problem {
  const message = `No worker can be given the command, because ${cause}. This request queued nothing.`;
  return new Problem("no-worker", message, { retryAfterSeconds: 5 });
}

/** A full disk alone refuses nothing: the command may be the one that frees it. */
export function unlessDiskStoppedDatabase(submit: Handler): Handler {
  return async (request, context) => {
    const isDown = homeShortage() && (await query(sql`SELECT 1`).then(() => false, isOutage));
    return isDown ? problemResponse(notQueued("Caper's database is down"), request) : submit(request, context);
  };
}

export function refuseIfDatabaseFull(error: unknown): never {
  throw isDatabaseFull(error) ? notQueued("the disk of Caper's database is full") : error;
}

/** A worker can only say which write failed, and a database that cannot grow leaves a command where it is. */
export function namingFullDisk(command: CommandObject): CommandObject {
  const { state, reason, notes } = command;
  const shortage = state === "failed" || !isFinal(state) ? homeShortage() : undefined;
  if (!shortage?.isFull) return command;
  if (state === "failed" && reason) return { ...command, reason: withShortage(reason) };
  return { ...command, notes: [...notes, `${shortage.message} Until then, this command may not get any further.`] };
}
