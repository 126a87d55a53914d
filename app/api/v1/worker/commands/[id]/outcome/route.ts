import { outcomeSchema } from "@/lib/domain/worker-protocol";
import { readJson } from "@/lib/server/http/body";
import { receiveOutcome } from "@/lib/server/workers/outcomes";
import { UPLOAD_LIMIT, workerRoute } from "@/lib/server/workers/route";

export const POST = workerRoute(async ({ request, worker, params }) =>
  receiveOutcome(worker, params.id, await readJson(request, outcomeSchema, UPLOAD_LIMIT)),
);
