import { z } from "zod";
import { connectionSchema, destinationSchema } from "@/lib/domain/network/connection";
import { commandIdSchema } from "./messages";

export const connectionKeySchema = z.object({ commandId: commandIdSchema, connectionId: z.string() });
export type ConnectionKey = z.infer<typeof connectionKeySchema>;

export const questionSchema = connectionKeySchema.extend({
  ...destinationSchema.shape,
  via: connectionSchema.shape.via,
  method: connectionSchema.shape.method,
  workspace: z.string(),
  /** The connection carries exactly one request, which the gate wrote itself. */
  isPlainHttp: z.boolean(),
  secrets: z.array(z.string()),
  /** For a connection that is open already: the addresses that were checked when it opened. */
  addresses: z.array(z.string()).optional(),
});
export type Question = z.infer<typeof questionSchema>;

export const passageSchema = z.discriminatedUnion("outcome", [
  z.object({ outcome: z.literal("allowed"), reason: z.string(), addresses: z.array(z.string()) }),
  z.object({ outcome: z.enum(["denied", "failed"]), reason: z.string() }),
]);
export type Passage = z.infer<typeof passageSchema>;

export const evidenceRequestSchema = connectionKeySchema.extend({ reason: z.string() });
export type EvidenceRequest = z.infer<typeof evidenceRequestSchema>;

/** `report` is the effects so far, as JSON text. */
export const evidenceSchema = z.object({ report: z.string(), secrets: z.array(z.string()) });
export type Evidence = z.infer<typeof evidenceSchema>;
