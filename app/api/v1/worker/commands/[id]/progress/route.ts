import { reportUploadSchema } from "@/lib/domain/worker-protocol";
import { readJson } from "@/lib/server/http/body";
import { receiveProgress } from "@/lib/server/workers/reports";
import { UPLOAD_LIMIT, workerRoute } from "@/lib/server/workers/route";

export const POST = workerRoute(async ({ request, worker, params }) => {
  const answer = await receiveProgress(worker, params.id, await readJson(request, reportUploadSchema, UPLOAD_LIMIT));
  return { instructions: [], ...answer };
});
