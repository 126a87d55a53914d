import type { CommandSummary, EventView } from "@/lib/domain/history/views";
import { alterationsOf } from "../audit/records";
import { db } from "../db";
import { storableText } from "../db/sql";
import { COMMAND_FIELDS, PAGE_SIZE, toCommandView, toEventView } from "./views";

const NEAR_END = PAGE_SIZE / 2;

export interface Timeline {
  name: string | null;
  machine: string;
  startedAt: Date;
  /** Oldest first, each with every audit row about it. */
  commands: (CommandSummary & { steps: EventView[]; altered: string[] })[];
  /** The last command of the page before, and of the page after. */
  earlier?: string;
  later?: string;
}

/** A session's latest commands, or those up to the one named. */
export async function timelineOf(sessionId: string, until?: string): Promise<Timeline | null> {
  const session = await db.agentSession.findUnique({
    where: { id: storableText(sessionId) },
    include: { worker: { select: { machine: true } } },
  });
  if (!session) return null;
  const last = until && storableText(until);
  const following = last
    ? await db.command.findMany({
        where: { sessionId, id: { gt: last } },
        select: { id: true },
        orderBy: { id: "asc" },
        take: PAGE_SIZE,
      })
    : [];
  // Near the end of the session, the latest page holds the command too.
  const upTo = following.length > NEAR_END ? last : undefined;
  const rows = await db.command.findMany({
    where: { sessionId, id: { lte: upTo } },
    select: COMMAND_FIELDS,
    orderBy: { id: "desc" },
    take: PAGE_SIZE + 1,
  });
  const commands = rows.slice(0, PAGE_SIZE).reverse().map(toCommandView);
  const events = await db.auditEvent.findMany({
    where: { commandId: { in: commands.map(({ id }) => id) } },
    orderBy: { seq: "asc" },
  });
  const alterations = await alterationsOf(commands.map(({ id }) => id));
  const stepsOf = (id: string): EventView[] => events.filter(({ commandId }) => commandId === id).map(toEventView);
  return {
    name: session.name,
    machine: session.worker.machine,
    startedAt: session.createdAt,
    commands: commands.map((command) => ({
      ...command,
      steps: stepsOf(command.id),
      altered: alterations.get(command.id) ?? [],
    })),
    earlier: rows[PAGE_SIZE]?.id,
    later: upTo && following.at(-1)?.id,
  };
}
