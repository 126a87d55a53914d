import { MAX_EVALUATION_BYTES } from "@/lib/domain/tuning/evaluation-results";
import { readBytes, readQuery } from "@/lib/server/http/body";
import { setQuerySchema } from "@/lib/server/http/queries";
import { route } from "@/lib/server/http/route";
import { loadSet } from "@/lib/server/tuning/sets";

export const POST = route("label", async ({ request, caller }) => {
  const { name } = readQuery(request, setQuerySchema);
  return loadSet(caller.actor, name, await readBytes(request, MAX_EVALUATION_BYTES));
});
