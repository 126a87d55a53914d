import type { Readable, Writable } from "node:stream";
import { z } from "zod";
import { reportUploadSchema } from "@/lib/domain/worker-protocol";
import { Channel } from "./channel";
import {
  connectionKeySchema,
  evidenceRequestSchema,
  evidenceSchema,
  gateSettingsSchema,
  hashesSchema,
  jobPortSchema,
  passageSchema,
  portSchema,
  questionSchema,
} from "./gate-messages";
import {
  arrivalSchema,
  faultSchema,
  fileUserSchema,
  commandIdSchema as id,
  openFileSchema,
  progressSchema,
  readFilesSchema,
  runRequestSchema,
  sandboxSpecSchema,
  settlementSchema,
  storeSpecSchema,
} from "./messages";

const nothing: z.ZodType<void> = z.null().transform(() => {});
const fault = faultSchema.optional();
const paths = z.array(z.string());

/** Everything that crosses between a worker and a supervisor, under the side that answers it. */
const CALLS = {
  /** Each may be repeated, except `run`. */
  supervisor: {
    start: { takes: storeSpecSchema, gives: nothing },
    open: { takes: sandboxSpecSchema, gives: nothing },
    run: { takes: runRequestSchema, gives: reportUploadSchema },
    /** Ends a running command, whose `run` then returns. */
    stop: { takes: z.object({ id, ending: z.enum(["stopped", "cancelled"]) }), gives: nothing },
    /** Makes a staged layer survive a power cut. The first time, it returns what the command read. */
    flush: { takes: z.object({ id }), gives: readFilesSchema.nullable() },
    commit: { takes: z.object({ id, reportHash: z.string(), fault }), gives: settlementSchema },
    /** Looks for a cleared edit in the real files, and if it is there, takes it as this command's commit. */
    adopt: { takes: z.object({ id, reportHash: z.string() }), gives: arrivalSchema },
    undo: { takes: z.object({ id, fault }), gives: settlementSchema },
    /** Finishes a commit or undo that a crash cut short, if there is one. */
    recover: { takes: z.object({ id }), gives: settlementSchema.nullable() },
    /** Deletes what undo does not need of a committed command, and returns how many bytes are left. */
    trim: { takes: z.object({ id }), gives: z.number().int().min(0) },
    /** Moves the session's layers out of use, except those of `kept`. `targets` are the folders that they may stand for. */
    setAside: { takes: z.object({ targets: paths, kept: paths }), gives: nothing },
    /** Ends the commands if they still run, and deletes all that is stored of them. */
    drop: { takes: z.object({ ids: z.array(id) }), gives: nothing },
    /** Deletes the session's layer, and with `commands`, every command's too. */
    wipe: { takes: z.object({ commands: z.boolean() }), gives: nothing },
    /** What a command has done so far, for a verdict on one of its connections. */
    evidence: { takes: evidenceRequestSchema, gives: evidenceSchema },
    /** A stream: a connection from the machine to a job's port. */
    visit: { takes: jobPortSchema, gives: nothing },
  },
  worker: {
    /** A job's effects so far, or a long command's output. */
    progress: { takes: progressSchema, gives: nothing },
    /** For each file, the machine's processes that have locked or mapped it. */
    fileUsers: { takes: z.array(openFileSchema), gives: z.array(z.array(fileUserSchema)) },
    gateSettings: { takes: z.null(), gives: gateSettingsSchema },
    /** What the gate shows to a client of this host. */
    certificate: { takes: z.string().max(253), gives: z.object({ key: z.string(), cert: z.string() }) },
    /** Whether something listens on this port of the worker's loopback. */
    isListenedOn: { takes: portSchema, gives: z.boolean() },
    /** Records lines that a command wrote to tie a credential to a host. */
    noteAgentLines: { takes: hashesSchema, gives: nothing },
    /** Those of these lines that were ever recorded. */
    findAgentLines: { takes: hashesSchema, gives: hashesSchema },
    closePort: { takes: jobPortSchema, gives: nothing },
    /** Answers once the connection has its verdict and, if it is allowed, is made. For `listen`, the port is opened. */
    connect: { takes: questionSchema, gives: passageSchema },
    /** The same for a connection that is open already. */
    reconsider: { takes: questionSchema, gives: passageSchema },
    /** A stream: the bytes of an allowed connection. */
    tunnel: { takes: connectionKeySchema, gives: nothing },
    /** The command's questions are withdrawn by the time this answers. */
    endTraffic: { takes: id, gives: nothing },
  },
};

export type WorkerEnd = Channel<typeof CALLS.supervisor, typeof CALLS.worker>;
export type SupervisorEnd = Channel<typeof CALLS.worker, typeof CALLS.supervisor>;
export type SupervisorCalls = typeof CALLS.supervisor;

export function workerEnd(input: Readable, output: Writable): WorkerEnd {
  return new Channel(input, output, { ids: "odd", makes: CALLS.supervisor, answers: CALLS.worker });
}

export function supervisorEnd(input: Readable, output: Writable): SupervisorEnd {
  return new Channel(input, output, { ids: "even", makes: CALLS.worker, answers: CALLS.supervisor });
}
