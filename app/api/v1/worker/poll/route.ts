import { pollSchema } from "@/lib/domain/worker-protocol";
import { readJson } from "@/lib/server/http/body";
import { poll } from "@/lib/server/workers/poll";
import { workerRoute } from "@/lib/server/workers/route";

export const POST = workerRoute(async ({ request, worker }) => ({
  instructions: await poll(worker, await readJson(request, pollSchema), request.signal),
}));
