import { z } from "zod";
import {
  commandListSchema,
  commandObjectSchema,
  commandReportSchema,
  decisionSchema,
  followQuerySchema,
  listQuerySchema,
  statusSchema,
  submissionSchema,
  waitQuerySchema,
} from "@/lib/domain/command";
import { enrolmentRequestSchema, enrolmentSchema } from "@/lib/domain/fleet/enrolment";
import { policySchema } from "@/lib/domain/policy";
import {
  grantRequestSchema,
  grantSchema,
  promptAnswerSchema,
  promptKeyRequestSchema,
  promptKeySchema,
} from "@/lib/domain/review/prompt";
import { promptListSchema, promptQuerySchema } from "@/lib/domain/rewind";
import { type Permission, rolesWith } from "@/lib/domain/roles";
import { toolCallSchema } from "@/lib/domain/tool-call";
import { settings } from "../settings";
import { VERSION } from "../status";
import { exportQuerySchema, policyChangeQuerySchema, policyQuerySchema, setQuerySchema } from "./queries";

const problemSchema = z.object({
  type: z.string(),
  title: z.string(),
  status: z.number().int(),
  detail: z.string().describe("The cause and the remedy."),
  code: z.string(),
  id: z.string().optional().describe("The command that it is about."),
  paths: z.array(z.string()).optional().describe("The paths that conflict."),
});

const ANSWERS = {
  Command: commandObjectSchema,
  CommandList: commandListSchema,
  CommandReport: commandReportSchema,
  PromptList: promptListSchema,
  Status: statusSchema,
  Enrolment: enrolmentSchema,
  Policy: z.object({ version: z.int(), workspace: z.string(), policy: policySchema }),
  PolicyVersion: z.object({ version: z.int(), workspace: z.string(), warnings: z.array(z.string()).optional() }),
  LabelledSet: z.object({ id: z.string(), commands: z.int() }),
  PromptKey: promptKeySchema,
  Grant: grantSchema,
  Problem: problemSchema,
};
const BODIES = {
  Submission: submissionSchema,
  EnrolmentRequest: enrolmentRequestSchema,
  ToolCall: toolCallSchema,
  Decision: decisionSchema,
  PromptKeyRequest: promptKeyRequestSchema,
  GrantRequest: grantRequestSchema,
  PromptAnswer: promptAnswerSchema,
};

/** A file, where a body or an answer is not JSON. */
type MediaType = `application/${"yaml" | "x-ndjson"}`;

interface Operation {
  route: `${"get" | "post" | "put" | "delete"} /${string}`;
  summary: string;
  permission: Permission;
  query?: z.ZodObject;
  body?: keyof typeof BODIES | MediaType;
  answer: keyof typeof ANSWERS | MediaType;
}

function action(name: string, permission: Permission, summary: string): Operation {
  return { route: `post /commands/{id}/${name}`, summary, permission, query: waitQuerySchema, answer: "Command" };
}

const OPERATIONS: Record<string, Operation> = {
  submitCommand: {
    route: "post /commands",
    summary: "Submit a command",
    permission: "submit",
    query: waitQuerySchema,
    body: "Submission",
    answer: "Command",
  },
  submitToolCall: {
    route: "post /tool-calls",
    summary: "Submit an edit, a web fetch or an MCP call of an agent's own tool",
    permission: "submit",
    query: waitQuerySchema,
    body: "ToolCall",
    answer: "Command",
  },
  listCommands: {
    route: "get /commands",
    summary: "List commands, newest first",
    permission: "follow",
    query: listQuerySchema,
    answer: "CommandList",
  },
  getCommand: {
    route: "get /commands/{id}",
    summary: "Read a command, or wait for it",
    permission: "follow",
    query: followQuerySchema,
    answer: "Command",
  },
  getReport: {
    route: "get /commands/{id}/report",
    summary: "Read a command's report and findings",
    permission: "follow",
    answer: "CommandReport",
  },
  decideCommand: { ...action("decision", "decide", "Commit or roll back a held command"), body: "Decision" },
  createPromptKey: {
    route: "post /prompt-keys",
    summary: "Make the key for answering one's own agent's holds in its prompt",
    permission: "decide",
    body: "PromptKeyRequest",
    answer: "PromptKey",
  },
  createGrant: {
    route: "post /commands/{id}/grant",
    summary: "With a prompt key, get a grant for one answer to a hold",
    permission: "submit",
    body: "GrantRequest",
    answer: "Grant",
  },
  answerPrompt: { ...action("answer", "submit", "With a prompt key and a grant, decide a hold"), body: "PromptAnswer" },
  cancelCommand: action("cancel", "submit", "Roll back a command that is queued, running or held"),
  stopJob: action("stop", "submit", "End a background job, which is then judged"),
  undoCommand: action("undo", "undo", "Reverse a committed command"),
  listPrompts: {
    route: "get /prompts",
    summary: "List the latest prompts that can be rewound, newest first",
    permission: "undo",
    query: promptQuerySchema,
    answer: "PromptList",
  },
  previewRewind: action(
    "rewind",
    "undo",
    "Make a held command that takes the files back to before this command's prompt",
  ),
  enrolWorker: {
    route: "post /enrolments",
    summary: "Make the tokens of one hosted worker and its agent",
    permission: "enrol",
    body: "EnrolmentRequest",
    answer: "Enrolment",
  },
  getStatus: {
    route: "get /status",
    summary: "Describe the caller and the installation",
    permission: "status",
    answer: "Status",
  },
  getPolicy: {
    route: "get /policy",
    summary: "Read the policy that covers a folder, or export it as YAML",
    permission: "read",
    query: policyQuerySchema,
    answer: "Policy",
  },
  importPolicy: {
    route: "put /policy",
    summary: "Save a new version of a policy",
    permission: "editPolicy",
    query: policyChangeQuerySchema,
    body: "application/yaml",
    answer: "PolicyVersion",
  },
  removePolicy: {
    route: "delete /policy",
    summary: "End a workspace's own policy",
    permission: "editPolicy",
    query: policyChangeQuerySchema,
    answer: "PolicyVersion",
  },
  exportAudit: {
    route: "get /audit/export",
    summary: "Stream the audit history as JSON Lines or CSV",
    permission: "read",
    query: exportQuerySchema,
    answer: "application/x-ndjson",
  },
  loadLabelledSet: {
    route: "post /labelled-sets",
    summary: "Load the output of `caper eval --json`",
    permission: "label",
    query: setQuerySchema,
    body: "application/x-ndjson",
    answer: "LabelledSet",
  },
};

function content(type: string, name: string): object {
  if (name.includes("/")) return { [name]: {} };
  return { [type]: { schema: { $ref: `#/components/schemas/${name}` } } };
}

function toSchema(schema: z.ZodType, io: "input" | "output"): z.core.JSONSchema.JSONSchema {
  // Answers may gain fields, so their objects are left open.
  const { $schema, ...rest } = z.toJSONSchema(schema, {
    io,
    override: ({ jsonSchema }) => {
      if (jsonSchema.additionalProperties === false) jsonSchema.additionalProperties = undefined;
    },
  });
  return rest;
}

function parametersOf({ route, query, body }: Operation): object[] {
  const fields = Object.entries((query && toSchema(query, "output").properties) ?? {});
  const key = {
    name: "Idempotency-Key",
    in: "header",
    description: "A retry with the same key returns the first command.",
  };
  return [
    ...(route.includes("{id}") ? [{ name: "id", in: "path", required: true, schema: { type: "string" } }] : []),
    ...(body === "Submission" || body === "ToolCall" ? [{ ...key, schema: { type: "string" } }] : []),
    ...fields.map(([name, schema]) => ({ name, in: "query", schema })),
  ];
}

export function openApiDocument(): object {
  const paths: Record<string, object> = {};
  for (const [operationId, operation] of Object.entries(OPERATIONS)) {
    const { route, summary, permission, body, answer } = operation;
    const [method = "", path] = route.split(" ");
    paths[`/api/v1${path}`] = {
      ...paths[`/api/v1${path}`],
      [method]: {
        operationId,
        summary,
        description: `Roles: ${rolesWith(permission).join(", ")}.`,
        parameters: parametersOf(operation),
        requestBody: body && { required: true, content: content("application/json", body) },
        responses: {
          200: { description: "Success", content: content("application/json", answer) },
          default: { description: "A problem", content: content("application/problem+json", "Problem") },
        },
      },
    };
  }
  const schemas = Object.fromEntries([
    ...Object.entries(BODIES).map(([name, schema]) => [name, toSchema(schema, "input")]),
    ...Object.entries(ANSWERS).map(([name, schema]) => [name, toSchema(schema, "output")]),
  ]);
  return {
    openapi: "3.1.0",
    info: { title: "Caper", version: VERSION },
    servers: [{ url: settings().publicUrl }],
    security: [{ token: [] }],
    paths,
    components: { schemas, securitySchemes: { token: { type: "http", scheme: "bearer" } } },
  };
}
