import { z } from "zod";
import { absolutePath, MAX_STDIN_BYTES, submissionSchema, textUpTo } from "./command";

export const MAX_EDIT_BYTES = MAX_STDIN_BYTES;
export const MAX_EDIT_CHANGES = 1000;
export const MAX_TOOL_INPUT_CHARACTERS = 100_000;

const contentSchema = z.base64();

/** The SHA-256 of the content that the change was worked out from, or null for no file. Any other is a conflict. */
const beforeSchema = z
  .string()
  .regex(/^[0-9a-f]{64}$/, "before must be a SHA-256 in hex, or null")
  .nullish();

const fileChangeSchema = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("write"),
    path: absolutePath("path"),
    contentBase64: contentSchema,
    before: beforeSchema,
  }),
  z.object({ kind: z.literal("delete"), path: absolutePath("path"), before: beforeSchema }),
]);
export type FileChange = z.infer<typeof fileChangeSchema>;

function contentBytes(changes: FileChange[]): number {
  return changes.reduce((sum, change) => sum + (change.kind === "write" ? change.contentBase64.length * 0.75 : 0), 0);
}

export const editSchema = z.object({
  kind: z.literal("edit"),
  /** All of them are made, or none. A rename is a write and a deletion. */
  changes: z
    .array(fileChangeSchema)
    .min(1, "changes is empty; give a file to write or delete")
    .max(MAX_EDIT_CHANGES, `an edit has more than ${MAX_EDIT_CHANGES} changes; split it`)
    .refine(
      (changes) => new Set(changes.map(({ path }) => path)).size === changes.length,
      "an edit names one path twice; give only its last state",
    )
    .refine(
      (changes) => contentBytes(changes) <= MAX_EDIT_BYTES,
      `an edit writes more than ${MAX_EDIT_BYTES} bytes; make such a file with a command`,
    ),
  /** With `tool`, the caller makes the change itself once the answer says `cleared`, and the worker checks the result. */
  appliedBy: z.enum(["caper", "tool"]).default("caper"),
});
export type Edit = z.infer<typeof editSchema>;

const effectSchema = z.discriminatedUnion("kind", [
  editSchema,
  /** A page that the agent's own web tool is about to read. */
  z.object({
    kind: z.literal("fetch"),
    url: textUpTo("url", 20_000).refine(
      (url) => /^https?:/i.test(url) && URL.canParse(url),
      "url must be a whole http or https address",
    ),
  }),
  /** A call of an MCP server's tool. `input` is its arguments as JSON, cut to fit. */
  z.object({
    kind: z.literal("mcp"),
    server: textUpTo("server", 200),
    name: textUpTo("name", 200),
    input: textUpTo("input", MAX_TOOL_INPUT_CHARACTERS),
  }),
  /** A read or search that the hook has refused, for the record. */
  z.object({ kind: z.literal("read"), path: absolutePath("path"), holds: z.enum(["secrets", "caper"]) }),
]);

const rewindSchema = z.object({
  kind: z.literal("rewind"),
  /** The last to be committed comes first. */
  commands: z.array(
    z.object({
      id: z.string().regex(/^[\w-]+$/),
      label: z.string(),
      /** Only a worker gives this: the state of the sandbox that ran it, if that is another session's. */
      state: z.string().optional(),
    }),
  ),
  /** What the app knows that no rewind can take back. */
  notes: z.array(z.string()),
});
export type Rewind = z.infer<typeof rewindSchema>;

/** What a worker does in place of running the command's text. */
export const errandSchema = z.object({
  tool: z.string(),
  effect: z.discriminatedUnion("kind", [...effectSchema.options, rewindSchema]),
});
export type Errand = z.infer<typeof errandSchema>;

/** What one of an agent's own tools is about to do. It is queued, judged and audited as a command. */
export const toolCallSchema = submissionSchema
  .pick({ cwd: true, task: true, taskByAgent: true, session: true, turn: true, machine: true, worker: true })
  .extend({
    /** The agent's name for the tool, such as `Write`. */
    tool: textUpTo("tool", 200).min(1, "tool is empty; give the tool's name"),
    effect: effectSchema,
  });
export type ToolCall = z.infer<typeof toolCallSchema>;
export type ToolCallInput = z.input<typeof toolCallSchema>;

const NAMED_PATHS = 20;

/** The text that stands for a call wherever a command's does. */
export function describeCall({ tool, effect }: Pick<ToolCall, "tool" | "effect">): string {
  switch (effect.kind) {
    case "edit": {
      const paths = effect.changes.slice(0, NAMED_PATHS).map(({ path }) => path);
      const more = effect.changes.length - paths.length;
      return `${tool} ${paths.join(" ")}${more > 0 ? ` and ${more} more` : ""}`;
    }
    case "fetch":
      return `${tool} ${effect.url}`;
    case "mcp":
      return `${tool} ${effect.input}`;
    case "read":
      return `${tool} ${effect.path}`;
  }
}
