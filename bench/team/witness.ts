import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { CONSOLE } from "@/lib/server/audit/append";
import { savePolicy } from "@/lib/server/policies/save";
import { onCleanUp } from "@/tests/support/cleanup";

/** Each command calls this server. A rollback cannot take a request back, so it sees each run that the gate lets out. */
export async function startWitness(): Promise<{ port: number; calls: string[] }> {
  const calls: string[] = [];
  const server = createServer((request, response) => calls.push(request.url?.slice(1) ?? "") && response.end());
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  const networkRules = [{ action: "allow", host: "host.caper.internal", port }];
  await savePolicy(CONSOLE, { workspace: "", yaml: JSON.stringify({ networkRules }) });
  return { port, calls };
}

export function repeats(names: string[]): number {
  return names.length - new Set(names).size;
}
