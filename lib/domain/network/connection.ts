import { z } from "zod";

export const destinationSchema = z.object({ host: z.string(), port: z.number().int() });
export type Destination = z.infer<typeof destinationSchema>;

/** One network attempt, as the report lists it. */
export const connectionSchema = destinationSchema.extend({
  id: z.string(),
  /** `direct` is a program that ignored the proxy, and found no route. */
  via: z.enum(["http", "connect", "socks", "direct"]),
  method: z.string().optional(),
  url: z.string().optional(),
  process: z.string().optional(),
  outcome: z.enum(["allowed", "denied", "failed", "blocked"]),
  reason: z.string().optional(),
  bytesSent: z.number().int(),
  bytesReceived: z.number().int(),
  irreversible: z.boolean(),
});
export type Connection = z.infer<typeof connectionSchema>;
