import { pollSchema } from "@/lib/domain/worker-protocol";
import { floorsForPoll } from "@/lib/server/fleet/floors";
import { readJson } from "@/lib/server/http/body";
import { poll } from "@/lib/server/workers/poll";
import { workerRoute } from "@/lib/server/workers/route";

// The floors come with the work, so that no command starts under earlier ones.
export const POST = workerRoute(async ({ request, worker }) => {
  const instructions = await poll(worker, await readJson(request, pollSchema), request.signal);
  return { instructions, floors: await floorsForPoll(worker.id, instructions.length > 0) };
});
