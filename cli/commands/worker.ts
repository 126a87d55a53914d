import { caperHome } from "@/lib/machine/home";
import { keepHeapSmall } from "@/lib/machine/small-heap";
import { resolveConnection } from "@/sdk/connection";
import { startWorker } from "@/worker/host/worker";
import { findAgents } from "../fleet/find-agents";
import { explainRefusedToken } from "../fleet/refused-token";
import { tell } from "../terminal";
import { stopWithParent } from "../up/parent";
import { chosenRuntime, prepareRuntime } from "../up/runtime";
import { stopRequested } from "../up/signals";

async function serve(): Promise<number> {
  stopWithParent();
  keepHeapSmall();
  const runtime = chosenRuntime();
  const given = process.env.CAPER_WORKER_TOKEN || process.env.CAPER_TOKEN;
  if (!given) {
    throw new Error(
      "Set CAPER_WORKER_TOKEN to a worker token, from the dashboard or `caper token create --role worker`.",
    );
  }
  const { url, token } = resolveConnection({ token: given });
  delete process.env.CAPER_WORKER_TOKEN;
  delete process.env.CAPER_TOKEN;
  await prepareRuntime(runtime);
  const worker = await startWorker({ home: caperHome(), url, token, runtime, findAgents, onProgress: tell });
  const stop = stopRequested();
  if (process.connected) process.send?.(worker.runtime);
  else tell(`the worker is ready for ${url}, on the ${worker.runtime} runtime`);
  await Promise.race([stop, worker.finished]);
  await worker.stop();
  return 0;
}

export function main(): Promise<number> {
  return serve().catch(explainRefusedToken);
}
