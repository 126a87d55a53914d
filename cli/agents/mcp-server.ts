import { resolve } from "node:path";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import type { RequestHandlerExtra } from "@modelcontextprotocol/sdk/shared/protocol.js";
import type { CallToolResult, ServerNotification, ServerRequest } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import type { CommandObject } from "@/lib/domain/command";
import { isFinal } from "@/lib/domain/states";
import { version } from "@/package.json";
import { CaperClient, type WaitOptions } from "@/sdk/client";
import {
  type Advice,
  cancellationOf,
  describeHold,
  describeProgress,
  EXIT_CODES,
  outcomeOf,
  stderrWithMessages,
} from "@/sdk/outcome";
import { commandTable } from "../display/command-table";
import { notifyOfHold } from "../review/notify";
import { cancelAndWait } from "../run/cancel";

const MAX_STREAM_LENGTH = 50_000;
const BY_ID = { id: z.string().min(1).describe("The id that `run` gave") };

const INSTRUCTIONS =
  "Caper runs each shell command once in a snapshot, and keeps its changes and output only if what it did is safe. " +
  "A rolled-back command changed nothing: read the reason, and do not seek the same effect by another route. A held one waits for a person: " +
  "call `wait` with its id, and never run it again. The same goes for one that is still running. `cancel` rolls either back.";

const withTools: Advice = (action, id) => `call the \`${action}\` tool with the id ${id}`;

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
  const outcome = outcomeOf(command, withTools);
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

function cancelResult(command: CommandObject): CallToolResult {
  const { id, state, reason, url } = command;
  const { exitCode, message } = cancellationOf(command, withTools);
  return {
    content: [{ type: "text", text: message }],
    structuredContent: { id, state, reason, url },
    isError: exitCode === EXIT_CODES.failed,
  };
}

/** Waits for as long as a call may, and tells a client that asked for progress what it is waiting for. */
function waiting(maxWaitMs: number, call: RequestHandlerExtra<ServerRequest, ServerNotification>): WaitOptions {
  const progressToken = call._meta?.progressToken;
  let progress = 0;
  const onPending = (command: CommandObject): void => {
    notifyOfHold(command);
    if (progressToken === undefined) return;
    const message = command.state === "held" ? describeHold(command) : describeProgress(command, withTools);
    const params = { progressToken, progress: ++progress, message };
    // A client that has left ends the call through its signal.
    call.sendNotification({ method: "notifications/progress", params }).catch(() => undefined);
  };
  return { maxWaitMs, signal: call.signal, onPending };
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
        task: z
          .string()
          .optional()
          .describe("What the command is for. A reviewer reads it; it does not change the verdict"),
        timeoutMs: z.number().int().positive().optional().describe("End the command after this long"),
        background: z.boolean().optional().describe("Start it as a job, such as a dev server, and return at once"),
      },
    },
    async ({ command, cwd: folder, ...options }, call) => {
      const where = { cwd: resolve(cwd, folder ?? "."), pinCwd: folder !== undefined };
      return toolResult(
        await new CaperClient().run(command, {
          ...options,
          ...where,
          session,
          taskByAgent: true,
          ...waiting(maxWaitMs, call),
        }),
      );
    },
  );
  server.registerTool(
    "wait",
    {
      description: "Wait for a held or running command, and get its result. It runs nothing.",
      inputSchema: BY_ID,
      annotations: { readOnlyHint: true },
    },
    async ({ id }, call) => toolResult(await new CaperClient().wait(id, waiting(maxWaitMs, call))),
  );
  server.registerTool(
    "cancel",
    {
      description: "End a queued, running or held command, and discard its changes. It cannot undo a committed one.",
      inputSchema: BY_ID,
      annotations: { idempotentHint: true },
    },
    async ({ id }, call) => cancelResult(await cancelAndWait(id, waiting(maxWaitMs, call))),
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
    async ({ id }, call) => toolResult(await new CaperClient().stop(id, waiting(maxWaitMs, call))),
  );
  return server;
}
