import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { createMcpServer } from "../agents/mcp-server";
import { parseSeconds } from "../options";

/** MCP clients give up after 60 seconds. */
const DEFAULT_MAX_WAIT_MS = 45_000;

export async function main(args: string[]): Promise<number> {
  const options = { cwd: { type: "string" }, session: { type: "string" }, "max-wait": { type: "string" } } as const;
  const { values } = parseArgs({ args, options });
  const server = createMcpServer({
    cwd: resolve(values.cwd ?? "."),
    session: values.session ?? `mcp-${randomUUID()}`,
    maxWaitMs: parseSeconds("--max-wait", values["max-wait"]) ?? DEFAULT_MAX_WAIT_MS,
  });
  await server.connect(new StdioServerTransport());
  // A script may close its end right after its last request, so calls under way are left to finish.
  await once(process, "beforeExit");
  return 0;
}
