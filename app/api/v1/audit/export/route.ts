import { isoDay } from "@/lib/domain/history/days";
import { exportAudit, toStream } from "@/lib/server/history/export";
import { readQuery } from "@/lib/server/http/body";
import { exportQuerySchema } from "@/lib/server/http/queries";
import { route } from "@/lib/server/http/route";

const TYPES = { jsonl: "application/x-ndjson", csv: "text/csv" };

export const GET = route("read", async ({ request }) => {
  const { format, ...filter } = readQuery(request, exportQuerySchema);
  return new Response(toStream(exportAudit(filter, format)), {
    headers: {
      "content-type": `${TYPES[format]}; charset=utf-8`,
      "content-disposition": `attachment; filename="caper-audit-${isoDay(new Date())}.${format}"`,
      "cache-control": "no-store",
    },
  });
});
