import { z } from "zod";
import { placesSchema } from "../policies/places";
import { accessSchema, bareActSchema } from "./acts";
import { isAddress, normaliseHost } from "./addresses";
import { connectionSchema } from "./connection";

const hostSchema = z.string().refine((host) => normaliseHost(host) === host, "not a normalised name or address");

const endpointSchema = z.object({
  host: hostSchema,
  port: z.number().int().min(1).max(65535),
  /** Empty until the name may be resolved. */
  addresses: z.array(hostSchema.refine(isAddress, "not an address")).max(64),
  /** One of the addresses is the worker's own machine. */
  onWorker: z.boolean(),
});
export type Endpoint = z.infer<typeof endpointSchema>;

/** It has no URL, which may hold a secret: that reaches the app only in a masked report. */
const connectionRequestSchema = z.object({
  /** These two pick the policy. */
  workspace: z.string(),
  places: placesSchema.optional(),
  target: endpointSchema,
  /** False while only the name is asked about, which then allows no more than resolving it. */
  resolved: z.boolean(),
  via: connectionSchema.shape.via,
  method: z.string().max(32).optional(),
  /** The secret files and variables that the command has read, except credentials for this very host. */
  secrets: z.array(z.string()),
  /** Those whose values are in this request, with the same exception. */
  carried: z.array(z.string()).default([]),
  access: accessSchema.default("write"),
  acts: z.array(bareActSchema).default([]),
  /** Where the worker finds the app. */
  app: endpointSchema,
});
export type ConnectionRequest = z.infer<typeof connectionRequestSchema>;

/** The body of a worker's `/commands/{id}/connections`. */
export const connectionCallSchema = z.discriminatedUnion("kind", [
  /** `report` is the effects so far as JSON text, sent only when the app has asked for it. */
  z.object({ kind: z.literal("ask"), request: connectionRequestSchema, report: z.string().optional() }),
  z.object({ kind: z.literal("wait"), reportHash: z.string() }),
  /** Nothing waits for the answer any more. */
  z.object({ kind: z.literal("withdraw") }),
]);
export type ConnectionCall = z.infer<typeof connectionCallSchema>;

export const termsSchema = z.object({
  /** A rule says to leave this host's TLS alone. */
  isOpaque: z.boolean().optional(),
  /** The same request would be allowed if it wrote. */
  mayWrite: z.boolean().optional(),
});

export const connectionAnswerSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.enum(["allowed", "denied"]), reason: z.string(), ...termsSchema.shape }),
  z.object({ kind: z.literal("needs_report"), reason: z.string(), ...termsSchema.shape }),
  z.object({ kind: z.literal("held"), reportHash: z.string(), expiresInMs: z.number() }),
  /** The approver or a person has answered, or the hold has expired. Asking again gives the verdict. */
  z.object({ kind: z.literal("settled") }),
]);
export type ConnectionAnswer = z.infer<typeof connectionAnswerSchema>;
export type FinalAnswer = Extract<ConnectionAnswer, { kind: "allowed" | "denied" }>;
export type OpenAnswer = Extract<ConnectionAnswer, { kind: "needs_report" }>;
