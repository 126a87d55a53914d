import { z } from "zod";
import { parseJson } from "./common/json";
import { isWithin } from "./common/paths";
import { type FileChange, fileChangeSchema, foldSchema, REPORT_VERSION, type Report, reportSchema } from "./report";

const conclusions = { generated: z.boolean().optional(), recoverable: z.string().optional() };

/** Version 1 stored its conclusions, and not the evidence for them. */
const firstVersionSchema = reportSchema.omit({ relocations: true }).extend({
  version: z.literal(1),
  files: z.array(fileChangeSchema.extend(conclusions)),
  folds: z.array(foldSchema.omit({ samples: true }).extend(conclusions)),
});

const KEPT_IN: Record<string, FileChange["keptIn"]> = { git: "git", copied: "copy" };

function upgrade(report: z.infer<typeof firstVersionSchema>): Report {
  return {
    ...report,
    version: REPORT_VERSION,
    relocations: [],
    files: report.files.map(({ generated, recoverable = "", ...change }) => ({
      ...change,
      mark: generated || recoverable === "regenerable" ? "unrecorded" : undefined,
      keptIn: KEPT_IN[recoverable],
    })),
    folds: report.folds.map(({ generated, recoverable: _, ...fold }) => {
      const { id, path, area, process, created, modified, deleted } = fold;
      const [kind, count] = [created > 0 ? "created" : "modified", created + modified + deleted] as const;
      return {
        ...fold,
        samples: [{ id, path, area, kind, process, count, mark: generated ? "unrecorded" : undefined }],
      };
    }),
    processes: report.processes.map((process) => ({
      ...process,
      isInstalled:
        !isWithin(process.executable, report.workspace) || /\/(?:node_modules|\.?v?env)\//.test(process.executable),
    })),
  };
}

/** A report's text, of any released version. */
export function parseReport(text: string): Report | undefined {
  const json = parseJson(text);
  const first = (json as { version?: unknown } | undefined)?.version === 1 && firstVersionSchema.safeParse(json).data;
  return first ? upgrade(first) : reportSchema.safeParse(json).data;
}
