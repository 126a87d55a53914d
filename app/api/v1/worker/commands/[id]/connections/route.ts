import { connectionCallSchema } from "@/lib/domain/network/protocol";
import { readJson } from "@/lib/server/http/body";
import { answerConnectionCall } from "@/lib/server/network/answer-call";
import { UPLOAD_LIMIT, workerRoute } from "@/lib/server/workers/route";

export const POST = workerRoute(async ({ request, worker, params }) =>
  answerConnectionCall(worker, params.id, await readJson(request, connectionCallSchema, UPLOAD_LIMIT), request.signal),
);
