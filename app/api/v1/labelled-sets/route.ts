import { z } from "zod";
import { MAX_EVALUATION_BYTES } from "@/lib/domain/tuning/evaluation-results";
import { readBytes, readQuery } from "@/lib/server/http/body";
import { route } from "@/lib/server/http/route";
import { loadSet, setNameSchema } from "@/lib/server/tuning/sets";

export const POST = route("label", async ({ request, caller }) => {
  const { name } = readQuery(request, z.object({ name: setNameSchema }));
  return loadSet(caller.actor, name, await readBytes(request, MAX_EVALUATION_BYTES));
});
