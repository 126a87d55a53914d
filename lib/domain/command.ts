import { z } from "zod";
import { appraisedReportSchema } from "./evidence/appraisal";
import { checkStatusSchema } from "./model-check";
import { ROLES } from "./roles";
import { STATES } from "./states";
import { findingSchema, modelCallSchema } from "./verdict";

export const MAX_COMMAND_BYTES = 120 * 1024;
export const MAX_STDIN_BYTES = 16 * 1024 * 1024;
export const DEFAULT_TIMEOUT_MS = 10 * 60_000;
export const MAX_TIMEOUT_MS = 24 * 60 * 60_000;

/** Linux's PATH_MAX, less the closing NUL. */
const MAX_PATH_BYTES = 4095;

function text(name: string): z.ZodString {
  // A plain message here would also stand in for that of every later check.
  return z
    .string({ error: ({ code }) => (code === "invalid_type" ? `${name} must be a string` : undefined) })
    .refine((value) => !value.includes("\0"), `${name} contains a NUL byte; remove it`);
}

export function textUpTo(name: string, most: number): z.ZodString {
  return text(name).max(most, `${name} is longer than ${most} characters; shorten it`);
}

function fitsIn(bytes: number): (value: string) => boolean {
  return (value) => new TextEncoder().encode(value).length <= bytes;
}

export function absolutePath(name: string): z.ZodString {
  return text(name)
    .startsWith("/", `${name} must be an absolute path`)
    .refine(
      fitsIn(MAX_PATH_BYTES),
      `${name} is longer than ${MAX_PATH_BYTES} bytes, which is the most that a path can be; use a folder higher up`,
    );
}

/** An X25519 public key, in base64url. */
export const sealingKeySchema = z.string().regex(/^[\w-]{43}$/, "a sealing key is 43 characters of base64url");
const MAX_SEALED_LENGTH = 1536 * 1024;
const MAX_SEALS = 4;

/** The caller's variables, sealed to each of these workers' keys. */
export const sealedEnvironmentSchema = z
  .record(sealingKeySchema, z.base64().max(MAX_SEALED_LENGTH, "the environment is larger than 1 MiB"))
  .refine((seals) => Object.keys(seals).length <= MAX_SEALS, `sealedEnvironment has more than ${MAX_SEALS} keys`);

export const submissionSchema = z.object({
  command: text("command")
    .refine((value) => value.trim() !== "", "command is empty; give a shell command to run")
    .refine(
      fitsIn(MAX_COMMAND_BYTES),
      `command is longer than ${MAX_COMMAND_BYTES} bytes; put it in a script and run that`,
    ),
  cwd: absolutePath("cwd"),
  task: textUpTo("task", 20_000).nullish(),
  /** The agent wrote the task, or could have. Reviewers see it, and it asks for nothing. */
  taskByAgent: z.boolean().optional(),
  session: textUpTo("session", 200).min(1, "session is empty; give a name, or leave it out").nullish(),
  /** The same for all that an agent does after one prompt. A rewind goes back to the start of a turn. */
  turn: textUpTo("turn", 200).nullish(),
  /** Starts in `cwd` even if the session's last command moved elsewhere. */
  pinCwd: z.boolean().optional(),
  timeoutMs: z
    .number()
    .int()
    .positive()
    .max(MAX_TIMEOUT_MS, `timeoutMs is more than ${MAX_TIMEOUT_MS}, which is 24 hours`)
    .nullish(),
  stdinBase64: z
    .base64()
    .max(Math.ceil(MAX_STDIN_BYTES / 3) * 4, `stdin is larger than ${MAX_STDIN_BYTES} bytes; read it from a file`)
    .optional(),
  sealedEnvironment: sealedEnvironmentSchema.optional(),
  background: z.boolean().optional(),
  /** The only folders in which the agent's own sandbox would let it write, and after `!` those inside them where it would not. */
  confinedTo: z
    .array(
      textUpTo("confinedTo", MAX_PATH_BYTES).regex(/^!?\//, "confinedTo must be absolute paths, perhaps after a !"),
    )
    .max(1000)
    .optional(),
  /** The caller's host name, which picks among a person's workers. */
  machine: textUpTo("machine", 255).optional(),
  /** The name or id of the worker to run it on. */
  worker: textUpTo("worker", 255).optional(),
});
export type Submission = z.infer<typeof submissionSchema>;

export const decisionSchema = z.object({
  verdict: z.enum(["commit", "rollback"]),
  reportHash: textUpTo("reportHash", 200).min(1, "reportHash is empty; give that of the held report"),
  comment: textUpTo("comment", 4000).nullish(),
  /** For a live connection: allow it for this command, for the session, or by a rule in the project's policy. */
  scope: z.enum(["once", "session", "project"]).optional(),
});
export type Decision = z.infer<typeof decisionSchema>;

/** Why a command ended as it did, where no verdict says so. */
export const causeSchema = z.enum(["cancelled", "expired", "conflict", "refused", "worker_lost", "fault"]);
export type Cause = z.infer<typeof causeSchema>;

export const commandObjectSchema = z.object({
  id: z.string(),
  state: z.enum(STATES),
  command: z.string(),
  task: z.string().nullable(),
  session: z.string().nullable(),
  cwd: z.string(),
  workspace: z.string().nullable(),
  background: z.boolean(),
  /** The agent's own tool whose call this is. Absent for a shell command. */
  tool: z.string().optional(),
  /** That tool may now go ahead. An edit stays `committing` until the worker has seen the reviewed content arrive. */
  cleared: z.boolean().optional(),
  /** What a `held` command waits on: its finished report, or a live connection. */
  hold: z.enum(["report", "connection"]).nullable(),
  score: z.number().nullable(),
  reason: z.string().nullable(),
  cause: causeSchema.nullable(),
  /** The reviewer's words for the agent. */
  comment: z.string().nullable(),
  reportHash: z.string().nullable(),
  /** For an agent, these are null until the command is committed. */
  exitCode: z.number().nullable(),
  stdout: z.string().nullable(),
  stderr: z.string().nullable(),
  finalCwd: z.string().nullable(),
  /** The exact bytes, present only when the stream is not valid UTF-8. */
  stdoutBase64: z.string().optional(),
  stderrBase64: z.string().optional(),
  masked: z.number(),
  timedOut: z.boolean(),
  conflicts: z.array(z.string()),
  /** Files that a held command read, and that someone has changed since. */
  changedReads: z.array(z.string()),
  notes: z.array(z.string()),
  url: z.string(),
  createdAt: z.string(),
});
export type CommandObject = z.infer<typeof commandObjectSchema>;

export const MAX_WAIT_SECONDS = 3600;

const WAIT_MESSAGE = "wait must be a number of seconds, such as 30";
export const waitQuerySchema = z.object({
  wait: z.coerce
    .number(WAIT_MESSAGE)
    .min(0, WAIT_MESSAGE)
    .optional()
    .describe(
      `Seconds to wait until the command is final or newly held. More than ${MAX_WAIT_SECONDS} counts as that.`,
    ),
});

export const followQuerySchema = waitQuerySchema.extend({
  seen: z
    .string()
    .optional()
    .describe("The reportHash of the hold that you know of, or `none`. Any other hold is new."),
});

export const listQuerySchema = z.object({
  state: z.enum(STATES).optional(),
  session: z.string().optional(),
  background: z.stringbool().optional(),
  open: z.stringbool().optional().describe("Only commands that are not final."),
  before: z.string().optional().describe("The `next` of the page before."),
  limit: z.coerce.number().int().min(1).max(500).default(50),
});
export type ListQuery = z.infer<typeof listQuerySchema>;

/** A list carries no output. */
export const commandListSchema = z.object({ commands: z.array(commandObjectSchema), next: z.string().nullable() });
export type CommandList = z.infer<typeof commandListSchema>;

export const commandReportSchema = z.object({
  /** Null before the command has ended, and after retention has dropped it. */
  report: appraisedReportSchema.nullable(),
  /** True when content was left out, because the caller is an agent and the command is not committed. */
  withheld: z.boolean(),
  findings: z.array(findingSchema),
  policyVersion: z.number().nullable(),
  modelCall: modelCallSchema.nullable(),
});
export type CommandReport = z.infer<typeof commandReportSchema>;

export const statusSchema = z.object({
  version: z.string(),
  protocol: z.number(),
  url: z.string(),
  caller: z.object({ name: z.string(), role: z.enum(ROLES) }),
  /** `model` is null when the rules score alone, and then there is no `check`. */
  approver: z.object({ model: z.string().nullable(), check: checkStatusSchema.optional() }),
  database: z.object({ version: z.string() }),
  /** The workers that serve the caller. */
  workers: z.array(
    z.object({
      id: z.string(),
      machine: z.string(),
      runtime: z.string(),
      version: z.string(),
      online: z.boolean(),
      /** Only of the caller's own workers. */
      sealingKey: z.string().nullable(),
    }),
  ),
});
export type Status = z.infer<typeof statusSchema>;
