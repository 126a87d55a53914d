import type { CommandObject } from "@/lib/domain/command";
import type { Policy } from "@/lib/domain/policy";
import type { Report } from "@/lib/domain/report";
import type { TestCaper } from "@/tests/support/caper";
import { query } from "@/tests/support/sql";

/** The report as reviewers have it: of the effects so far, while a connection is held. */
export async function reportOf(caper: TestCaper, { id }: CommandObject): Promise<Report> {
  const { report } = await (await caper.client("reviewer")).report(id);
  if (!report) throw new Error("The command has no report");
  return report;
}

export function allowing(...servers: { port: number }[]): Pick<Policy, "networkRules"> {
  return { networkRules: servers.map(({ port }) => ({ action: "allow", host: "host.caper.internal", port })) };
}

export async function networkEvents(caper: TestCaper, { id }: CommandObject): Promise<string[]> {
  const text = `SELECT kind FROM audit_events WHERE command_id = '${id}' AND kind LIKE 'network.%' ORDER BY seq`;
  return (await query(caper.databaseUrl, text)).map(({ kind }) => String(kind));
}
