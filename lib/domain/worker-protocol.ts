import { z } from "zod";
import { sealedEnvironmentSchema, sealingKeySchema } from "./command";
import { destinationSchema } from "./network/connection";
import { placesSchema } from "./policies/places";
import { errandSchema } from "./tool-call";

/**
 * What a worker and the app say to each other. Every call is a POST under `/api/v1/worker`, with the worker's token
 * and its `Caper-Worker` (id) and `Caper-Boot` (boot id) headers. Every call may be repeated.
 */
export const PROTOCOL_VERSION = 3;
export const WORKER_ID_HEADER = "caper-worker";
export const BOOT_ID_HEADER = "caper-boot";

/** `/register`. Commands still running under an earlier boot fail, and are never run again. */
export const registrationSchema = z.object({
  protocol: z.number().int(),
  machine: z.string(),
  version: z.string(),
  runtime: z.enum(["docker", "local"]),
  /** The package registries in the user's own configuration. */
  registries: z.array(destinationSchema),
  /** The public key to which its user's callers seal their variables. */
  sealingKey: sealingKeySchema.optional(),
});
export type Registration = z.infer<typeof registrationSchema>;

export const runInstructionSchema = z.object({
  kind: z.literal("run"),
  id: z.string(),
  sessionId: z.string(),
  /** A session that the caller named carries its folder and variables from one command to the next. */
  carryState: z.boolean(),
  /** Start in `cwd` whatever folder the session carries. */
  pinCwd: z.boolean().optional(),
  command: z.string(),
  /** With this, `command` is only a description. */
  errand: errandSchema.optional(),
  turn: z.string().nullish(),
  task: z.string().nullable(),
  taskByAgent: z.boolean().optional(),
  cwd: z.string(),
  timeoutMs: z.number(),
  stdinBase64: z.string().optional(),
  sealedEnvironment: sealedEnvironmentSchema.optional(),
  background: z.boolean(),
  confinedTo: z.array(z.string()).optional(),
  /** The paths that policies name. The worker answers with `places`. */
  policyPaths: z.array(z.string()).optional(),
});
export type RunInstruction = z.infer<typeof runInstructionSchema>;

const instructionSchema = z.discriminatedUnion("kind", [
  runInstructionSchema,
  /** With `isCleared`, the agent's tool makes the change, and the worker waits to see it. */
  z.object({ kind: z.literal("commit"), id: z.string(), reportHash: z.string(), isCleared: z.boolean().optional() }),
  /** Ends the command if it still runs, and drops its layer. */
  z.object({ kind: z.literal("rollback"), id: z.string() }),
  /** Ends a background job, which is then reported and judged. */
  z.object({ kind: z.literal("stop"), id: z.string() }),
  z.object({ kind: z.literal("undo"), id: z.string() }),
]);
export type Instruction = z.infer<typeof instructionSchema>;

export function instructionKey({ kind, id }: Pick<Instruction, "kind" | "id">): string {
  return `${kind}:${id}`;
}

/**
 * `/poll`, which waits up to `waitSeconds` for work. The app answers with every instruction that the commands' states
 * call for and whose key is not in `active`, so a lost answer is made good by the next poll. That includes a `run`
 * claimed by this boot: a worker keeps it in `active` from receipt until the app has its report or outcome.
 */
export const pollSchema = z.object({
  active: z.array(z.string()),
  /** How many more commands the worker will start. */
  capacity: z.number().int().min(0),
  waitSeconds: z.number().min(0).max(30),
});
export type Poll = z.infer<typeof pollSchema>;
export const instructionsSchema = z.object({ instructions: z.array(instructionSchema) });

/**
 * `/commands/{id}/report`, answered with `instructions`: the verdict, when it is known at once.
 * `/commands/{id}/progress` takes the same for a command that is still running.
 */
export const reportUploadSchema = z.object({
  /** The report as JSON text. Its hash is the SHA-256 of exactly this text, in hex. */
  report: z.string(),
  stdoutBase64: z.string(),
  stderrBase64: z.string(),
  places: placesSchema.optional(),
});
export type ReportUpload = z.infer<typeof reportUploadSchema>;

/** The answer to `/progress`. It says nothing of a job's ports while the job is held. */
export const progressAnswerSchema = z.object({ opensPorts: z.boolean().optional() });
export type ProgressAnswer = z.infer<typeof progressAnswerSchema>;

/** `/commands/{id}/reads`: the files that a held command read, and that have changed since. */
export const changedReadsSchema = z.object({ paths: z.array(z.string()).max(200) });

/** `/commands/{id}/outcome`: how an instruction ended. */
export const outcomeSchema = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("committed"),
    changedReads: changedReadsSchema.shape.paths.optional(),
    note: z.string().optional(),
  }),
  z.object({ kind: z.literal("rolled_back") }),
  z.object({ kind: z.literal("undone") }),
  /** The commit or undo changed nothing. `obstacle` says what was in the way, where that is no edit. */
  z.object({ kind: z.literal("conflict"), paths: z.array(z.string()), obstacle: z.string().optional() }),
  /** The folder is missing or forbidden. Nothing ran. */
  z.object({ kind: z.literal("refused"), message: z.string() }),
  /** The run, commit or undo failed, and the workspace is as it was before that. With `canRetry`, the layer is whole. */
  z.object({ kind: z.literal("failed"), message: z.string(), canRetry: z.boolean().optional() }),
]);
export type Outcome = z.infer<typeof outcomeSchema>;
/** A command that is held again keeps its layer. */
export const concludedSchema = z.object({ isHeldAgain: z.boolean() });

/** `/reconcile`: of the commands whose layers a worker stores, which may still be committed. */
export const reconcileSchema = z.object({ ids: z.array(z.string()).max(10_000) });
export const reconciledSchema = z.object({ pending: z.array(z.string()) });
