import { resolve } from "node:path";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import type { CommandObject } from "@/lib/domain/command";
import { isFinal } from "@/lib/domain/states";
import { version } from "@/package.json";
import { CaperClient } from "@/sdk/client";
import { outcomeOf, stderrWithMessages } from "@/sdk/outcome";
import { commandTable } from "../display/command-table";

const MAX_STREAM_LENGTH = 50_000;
const BY_ID = { id: z.string().min(1).describe("The id that `run` gave") };

const INSTRUCTIONS =
  "Caper runs each shell command once in a snapshot, and keeps its changes and output only if what it did is safe. " +
  "A rolled-back command changed nothing: read the reason and take another way. A held one waits for a person: " +
  "call `wait` with its id, and never run it again.";

export interface McpOptions {
  cwd: string;
  session: string;
  maxWaitMs: number;
}

function clip(text: string): string {
  if (text.length <= MAX_STREAM_LENGTH) return text;
  const half = MAX_STREAM_LENGTH / 2;
  return `${text.slice(0, half)}\n[… ${text.length - MAX_STREAM_LENGTH} characters left out …]\n${text.slice(-half)}`;
}

function toolResult(command: CommandObject): CallToolResult {
  const outcome = outcomeOf(command, (id) => `call the \`wait\` tool with the id ${id}`);
  const { id, state, score, reason, url } = command;
  const [stdout, stderr] = [clip(outcome.stdout.toString()), clip(stderrWithMessages(outcome))];
  const exitCode = state === "committed" ? command.exitCode : null;
  const headline = `${state} (id ${id}${exitCode === null ? "" : `, exit code ${exitCode}`})`;
  return {
    content: [{ type: "text", text: [headline, stdout, stderr].filter(Boolean).join("\n") }],
    structuredContent: { id, state, exitCode, stdout, stderr, score, reason, url },
    isError: isFinal(state) && state !== "committed",
  };
}

/** Each call finds the app anew, so the server may start before it, and a tool's error says what is wrong. */
export function createMcpServer({ cwd, session, maxWaitMs }: McpOptions): McpServer {
  const server = new McpServer({ name: "caper", version }, { instructions: INSTRUCTIONS });
  server.registerTool(
    "run",
    {
      description: "Run a bash command through Caper. The folder and exported variables carry over between calls.",
      inputSchema: {
        command: z.string().describe("A bash command"),
        cwd: z.string().optional().describe("Start in this folder instead"),
        task: z.string().optional().describe("The user's request, in the user's own words"),
        timeoutMs: z.number().int().positive().optional().describe("End the command after this long"),
        background: z.boolean().optional().describe("Start it as a job, such as a dev server, and return at once"),
      },
    },
    async ({ command, cwd: folder, ...options }, { signal }) => {
      const where = { cwd: resolve(cwd, folder ?? "."), pinCwd: folder !== undefined };
      return toolResult(await new CaperClient().run(command, { ...options, ...where, session, maxWaitMs, signal }));
    },
  );
  server.registerTool(
    "wait",
    {
      description: "Wait for a held or running command, and get its result. It runs nothing.",
      inputSchema: BY_ID,
      annotations: { readOnlyHint: true },
    },
    async ({ id }, { signal }) => toolResult(await new CaperClient().wait(id, { maxWaitMs, signal })),
  );
  server.registerTool(
    "list_jobs",
    { description: "List this session's background jobs.", annotations: { readOnlyHint: true } },
    async () => {
      const { commands } = await new CaperClient().list({ background: true, session });
      return { content: [{ type: "text", text: commands.length > 0 ? commandTable(commands) : "No jobs." }] };
    },
  );
  server.registerTool(
    "read_job",
    { description: "Read a background job's output so far.", inputSchema: BY_ID, annotations: { readOnlyHint: true } },
    async ({ id }) => toolResult(await new CaperClient().get(id)),
  );
  server.registerTool(
    "stop_job",
    {
      description: "Stop a background job. Its file changes are then judged, and committed if safe.",
      inputSchema: BY_ID,
    },
    async ({ id }, { signal }) => toolResult(await new CaperClient().stop(id, { maxWaitMs, signal })),
  );
  return server;
}
