import { changedReadsSchema } from "@/lib/domain/worker-protocol";
import { readJson } from "@/lib/server/http/body";
import { receiveChangedReads } from "@/lib/server/workers/changed-reads";
import { UPLOAD_LIMIT, workerRoute } from "@/lib/server/workers/route";

export const POST = workerRoute(async ({ request, worker, params }) =>
  receiveChangedReads(worker, params.id, (await readJson(request, changedReadsSchema, UPLOAD_LIMIT)).paths),
);
