import { z } from "zod";
import { accessSchema, bareActSchema } from "@/lib/domain/network/acts";
import { connectionSchema, destinationSchema } from "@/lib/domain/network/connection";
import { termsSchema } from "@/lib/domain/network/protocol";
import { commandIdSchema } from "./messages";

export const connectionKeySchema = z.object({ commandId: commandIdSchema, connectionId: z.string() });
export type ConnectionKey = z.infer<typeof connectionKeySchema>;

export const questionSchema = connectionKeySchema.extend({
  ...destinationSchema.shape,
  via: connectionSchema.shape.via,
  method: connectionSchema.shape.method,
  workspace: z.string(),
  /** The connection carries only requests that the gate wrote itself, without TLS. */
  isPlainHttp: z.boolean(),
  secrets: z.array(z.string()),
  carried: z.array(z.string()),
  access: accessSchema,
  acts: z.array(bareActSchema),
  /** Nobody is to be asked yet, since the client is about to say what it wants. */
  isTentative: z.boolean(),
  /** The agent's own tool will connect, so only the ruling is wanted. */
  isForTool: z.boolean().optional(),
  /** For a connection that is open already: the addresses that were checked when it opened. */
  addresses: z.array(z.string()).optional(),
});
export type Question = z.infer<typeof questionSchema>;

export const passageSchema = z.discriminatedUnion("outcome", [
  termsSchema.extend({
    outcome: z.literal("allowed"),
    reason: z.string(),
    addresses: z.array(z.string()),
    /** It leads to an upstream proxy, and can carry one request. */
    isSingleUse: z.boolean().optional(),
  }),
  /** The answer to a tentative question that no rule or earlier answer settles. */
  termsSchema.extend({ outcome: z.literal("unsettled") }),
  z.object({ outcome: z.enum(["denied", "failed"]), reason: z.string() }),
]);
export type Passage = z.infer<typeof passageSchema>;

export const evidenceRequestSchema = connectionKeySchema.extend({ reason: z.string() });
export type EvidenceRequest = z.infer<typeof evidenceRequestSchema>;

/** `report` is the effects so far, as JSON text. */
export const evidenceSchema = z.object({ report: z.string(), secrets: z.array(z.string()) });
export type Evidence = z.infer<typeof evidenceSchema>;

const trustSchema = z.object({
  /** The certificate of the gate's authority, and those that the machine trusts, as PEM. */
  authority: z.string(),
  roots: z.string(),
  /** The certificate files in the user's own settings, under the variable that overrides each. */
  variables: z.record(z.string(), z.string()),
  javaStores: z.array(z.string()),
});
export type Trust = z.infer<typeof trustSchema>;

export const gateSettingsSchema = z.object({
  /** The package registries on the worker's loopback. */
  localRegistries: z.array(destinationSchema),
  /** Null for a gate that refuses all traffic. */
  trust: trustSchema.nullable(),
});
export type GateSettings = z.infer<typeof gateSettingsSchema>;

export const portSchema = z.number().int().min(1).max(65535);
export const jobPortSchema = z.object({ commandId: commandIdSchema, port: portSchema });
export type JobPortKey = z.infer<typeof jobPortSchema>;

export const hashesSchema = z.array(z.string().regex(/^[0-9a-f]{64}$/));
