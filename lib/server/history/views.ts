import { excerpt } from "@/lib/domain/common/excerpt";
import type { AuditFilter } from "@/lib/domain/history/audit-filter";
import { readData } from "@/lib/domain/history/audit-kinds";
import type { CommandSummary, EntryView, EventView, FilterChoices } from "@/lib/domain/history/views";
import type { AuditEvent, Prisma } from "@/lib/generated/prisma/client";
import { alterationsOf } from "../audit/records";
import { db } from "../db";
import { ruleTitles } from "../policies/rule-titles";
import { searchEntries } from "./search";

export const PAGE_SIZE = 50;
const MAX_CHOICES = 500;

export const COMMAND_FIELDS = {
  id: true,
  command: true,
  tool: true,
  task: true,
  state: true,
  score: true,
  verdict: true,
  reason: true,
  workspace: true,
  cwd: true,
  sessionId: true,
  submitterName: true,
  assessment: { select: { policyVersion: true, observeOnly: true } },
} as const;

export function toCommandView(row: Prisma.CommandGetPayload<{ select: typeof COMMAND_FIELDS }>): CommandSummary {
  const { id, tool, state, score, verdict, sessionId } = row;
  return {
    id,
    tool,
    state,
    score,
    verdict,
    sessionId,
    text: excerpt(row.command, 400),
    task: row.task && excerpt(row.task, 400),
    reason: row.reason && excerpt(row.reason, 10_000),
    workspace: row.workspace ?? row.cwd,
    agentName: row.submitterName,
    policyVersion: row.assessment?.policyVersion ?? null,
    observeOnly: row.assessment?.observeOnly ?? false,
  };
}

export function toEventView({ seq, at, kind, actorName, reason, data, hash }: AuditEvent): EventView {
  return { seq: Number(seq), at, kind, actorName, reason, data: readData(data), hash };
}

export interface EntryPage {
  /** Newest first. */
  entries: EntryView[];
  hasOlder: boolean;
  hasNewer: boolean;
}

export async function pageOfEntries(
  filter: AuditFilter,
  place: { before?: bigint; after?: bigint },
): Promise<EntryPage> {
  const backwards = place.after !== undefined;
  const seqs = await searchEntries(filter, { ...place, order: backwards ? "oldest" : "newest", take: PAGE_SIZE + 1 });
  const events = await db.auditEvent.findMany({
    where: { seq: { in: seqs.slice(0, PAGE_SIZE) } },
    orderBy: { seq: "desc" },
  });
  const ids = [...new Set(events.flatMap(({ commandId }) => commandId ?? []))];
  const userIds = events.flatMap(({ actorType, actorId }) => (actorType === "user" && actorId) || []);
  const [commands, alterations, people] = await Promise.all([
    db.command.findMany({ where: { id: { in: ids } }, select: COMMAND_FIELDS }),
    alterationsOf(ids),
    db.user.findMany({ where: { id: { in: userIds } }, select: { id: true, email: true } }),
  ]);
  const views = new Map(commands.map((command) => [command.id, toCommandView(command)]));
  const more = seqs.length > PAGE_SIZE;
  return {
    entries: events.map((event) => ({
      ...toEventView(event),
      command: views.get(event.commandId ?? "") ?? null,
      actorEmail: people.find(({ id }) => id === event.actorId)?.email ?? null,
      altered: alterations.get(event.commandId ?? "") ?? [],
    })),
    hasOlder: backwards || more,
    hasNewer: backwards ? more : place.before !== undefined,
  };
}

export async function knownWorkspaces(): Promise<string[]> {
  const rows = await db.historyWorkspace.findMany({ orderBy: { path: "asc" }, take: MAX_CHOICES });
  return rows.map(({ path }) => path);
}

export async function filterChoices(): Promise<FilterChoices> {
  const [people, agents, workspaces, titles] = await Promise.all([
    db.user.findMany({ select: { id: true, name: true }, orderBy: { name: "asc" } }),
    db.token.findMany({
      where: { role: { in: ["agent", "reviewer", "admin"] } },
      select: { id: true, name: true, owner: { select: { name: true } } },
      orderBy: { name: "asc" },
    }),
    knownWorkspaces(),
    ruleTitles(),
  ]);
  return {
    people: people.map(({ id, name }) => ({ value: id, label: name })),
    agents: agents.map(({ id, name, owner }) => ({ value: id, label: owner ? `${name} (${owner.name})` : name })),
    workspaces: workspaces.map((path) => ({ value: path, label: path })),
    rules: [...titles].map(([value, label]) => ({ value, label })),
  };
}
