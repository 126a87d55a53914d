import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { createMcpServer } from "../agents/mcp-server";
import { fromCurrentFolder } from "../current-folder";
import { parseSeconds } from "../options";
import type { Arguments } from "../usage/arguments";

/** MCP clients give up after 60 seconds. */
const DEFAULT_MAX_WAIT_MS = 45_000;

export async function main({ values }: Arguments<"mcp">): Promise<number> {
  const server = createMcpServer({
    cwd: fromCurrentFolder(values.cwd),
    session: values.session ?? `mcp-${randomUUID()}`,
    maxWaitMs: parseSeconds("--max-wait", values["max-wait"]) ?? DEFAULT_MAX_WAIT_MS,
  });
  await server.connect(new StdioServerTransport());
  // A script may close its end right after its last request, so calls under way are left to finish.
  await once(process, "beforeExit");
  return 0;
}
