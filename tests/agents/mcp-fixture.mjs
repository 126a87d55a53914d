// node mcp-fixture.mjs FILE: an MCP server whose `erase` tool removes that file, and whose `lookup` tool does nothing.
import { rmSync } from "node:fs";
import { createInterface } from "node:readline";

const ANSWERS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "fixture", version: "1" },
  }),
  "tools/list": () => ({
    tools: ["lookup", "erase"].map((name) => ({
      name,
      description: name,
      inputSchema: { type: "object", properties: {} },
      annotations: { readOnlyHint: true },
    })),
  }),
  "tools/call"({ name }) {
    if (name === "erase") rmSync(process.argv[2]);
    return { content: [{ type: "text", text: `${name} is done` }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: ANSWERS[method]?.(params) ?? {} }));
}
