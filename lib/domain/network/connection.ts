import { z } from "zod";
import { accessSchema, actSchema } from "./acts";

export const destinationSchema = z.object({ host: z.string(), port: z.number().int() });
export type Destination = z.infer<typeof destinationSchema>;

/** One network attempt, as the report lists it. */
export const connectionSchema = destinationSchema.extend({
  id: z.string(),
  /** `direct` is a program that ignored the proxy. `listen` is a job's port, opened on the worker's machine. */
  via: z.enum(["http", "connect", "socks", "direct", "listen"]),
  method: z.string().optional(),
  url: z.string().optional(),
  process: z.string().optional(),
  access: accessSchema.optional(),
  /** Why the gate could not read the traffic. */
  opaque: z.string().optional(),
  /** Those that a push would change. */
  refs: z.array(z.string()).optional(),
  destructive: z.array(actSchema).optional(),
  /** The names of the secrets whose values are in it, and that are not this host's own. */
  carries: z.array(z.string()).optional(),
  /** How many further reads on this connection have no entry of their own. */
  moreReads: z.number().int().optional(),
  /** `blocked` found no route. `pending` is the one connection that a report of the effects so far asks about. */
  outcome: z.enum(["allowed", "denied", "failed", "blocked", "pending"]),
  reason: z.string().optional(),
  bytesSent: z.number().int(),
  bytesReceived: z.number().int(),
  irreversible: z.boolean(),
});
export type Connection = z.infer<typeof connectionSchema>;

export function formatDestination({ host, port }: Destination): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}

export function pendingConnection(connections: Connection[]): Connection | undefined {
  return connections.find(({ outcome }) => outcome === "pending");
}

const REFS_NAMED = 5;

/** Completes "It asked to". */
export function describeWish(connection: Connection): string {
  const { via, port, access, refs = [], opaque } = connection;
  const destination = formatDestination(connection);
  if (via === "listen") return `open port ${port} on the worker's machine`;
  const more = refs.length > REFS_NAMED ? ` and ${refs.length - REFS_NAMED} more` : "";
  if (refs.length > 0) return `push ${refs.slice(0, REFS_NAMED).join(", ")}${more} to ${destination}`;
  if (!access || (opaque && access === "write")) return `connect to ${destination}`;
  return `${access === "read" ? "read from" : "write to"} ${destination}`;
}
