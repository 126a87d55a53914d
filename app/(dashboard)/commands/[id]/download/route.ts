import { z } from "zod";
import { route } from "@/lib/server/http/route";
import { parseOrRefuse } from "@/lib/server/problem";
import { downloadPart } from "@/lib/server/review/report-parts";

const querySchema = z.object({ part: z.enum(["report", "stdout", "stderr"]) });

export const GET = route("read", ({ request, params }) => {
  const { part } = parseOrRefuse(querySchema, Object.fromEntries(new URL(request.url).searchParams));
  return downloadPart(params.id, part);
});
