import { z } from "zod";

export const destinationSchema = z.object({ host: z.string(), port: z.number().int() });
export type Destination = z.infer<typeof destinationSchema>;

/** One network attempt, as the report lists it. */
export const connectionSchema = destinationSchema.extend({
  id: z.string(),
  /** `direct` is a program that ignored the proxy. */
  via: z.enum(["http", "connect", "socks", "direct"]),
  method: z.string().optional(),
  url: z.string().optional(),
  process: z.string().optional(),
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
