import { z } from "zod";

export const networkRuleSchema = z.strictObject({
  action: z.enum(["allow", "deny", "ask"]),
  /** A name or address; `*.example.com` and `*` are wildcards. */
  host: z.string().min(1),
  /** Every port when left out. */
  port: z.number().int().min(1).max(65535).optional(),
});
export type NetworkRule = z.infer<typeof networkRuleSchema>;
