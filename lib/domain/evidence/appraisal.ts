import { z } from "zod";
import { fileChangeSchema, foldSchema, reportSchema } from "../report";

/**
 * What a change outside the workspace is, the furthest first. `planted`: code in a cache, from another program than its
 * owner. `sandbox`: it never reaches the machine. `upkeep`: a new temporary file, or a tool's own cache, state or log.
 */
export const REACHES = ["planted", "machine", "sandbox", "upkeep"] as const;
export type Reach = (typeof REACHES)[number];

const conclusions = {
  reach: z.enum(REACHES).optional(),
  /** A tool makes it. */
  generated: z.boolean().optional(),
};

const appraisedChangeSchema = fileChangeSchema.extend({
  ...conclusions,
  /** For content that is gone: why that is harmless, or `no`. `own` is the agent's own work for this request. */
  recoverable: z.enum(["git", "copied", "own", "regenerable", "no"]).optional(),
});
export type AppraisedChange = z.infer<typeof appraisedChangeSchema>;

const appraisedFoldSchema = foldSchema.extend({
  ...conclusions,
  samples: z.array(appraisedChangeSchema.extend({ count: z.number().int() })),
});
export type AppraisedFold = z.infer<typeof appraisedFoldSchema>;

/** A report with what today's rules conclude from its facts. The conclusions are never stored. */
export const appraisedReportSchema = reportSchema.extend({
  files: z.array(appraisedChangeSchema),
  folds: z.array(appraisedFoldSchema),
});
export type AppraisedReport = z.infer<typeof appraisedReportSchema>;
