import { reconcileSchema } from "@/lib/domain/worker-protocol";
import { readJson } from "@/lib/server/http/body";
import { stillPending } from "@/lib/server/workers/outcomes";
import { workerRoute } from "@/lib/server/workers/route";

export const POST = workerRoute(async ({ request, worker }) => {
  const { ids } = await readJson(request, reconcileSchema);
  return { pending: await stillPending(worker, ids) };
});
