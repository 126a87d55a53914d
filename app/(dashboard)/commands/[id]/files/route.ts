import { z } from "zod";
import { fileQuerySchema } from "@/lib/domain/review/files";
import { route } from "@/lib/server/http/route";
import { parseOrRefuse } from "@/lib/server/problem";
import { loadFilePage } from "@/lib/server/review/report-parts";

const querySchema = fileQuerySchema.extend({ report: z.string() });

export const GET = route("read", ({ request, params }) => {
  const { report, ...query } = parseOrRefuse(querySchema, Object.fromEntries(new URL(request.url).searchParams));
  return loadFilePage(params.id, report, query);
});
