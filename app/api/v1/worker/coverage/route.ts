import { coverageReportSchema } from "@/lib/domain/fleet/coverage";
import { receiveCoverage } from "@/lib/server/fleet/coverage";
import { readJson } from "@/lib/server/http/body";
import { workerRoute } from "@/lib/server/workers/route";

export const POST = workerRoute(async ({ request, worker }) =>
  receiveCoverage(worker, await readJson(request, coverageReportSchema)),
);
