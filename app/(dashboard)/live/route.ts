import { z } from "zod";
import { route } from "@/lib/server/http/route";
import { parseOrRefuse } from "@/lib/server/problem";
import { liveStream } from "@/lib/server/review/live-stream";

const querySchema = z.object({ command: z.string().max(200).nullable() });
const checkAgain = route<object>("read", async () => undefined);

export const GET = route<object>("read", async ({ request, caller }) => {
  const { command } = parseOrRefuse(querySchema, { command: new URL(request.url).searchParams.get("command") });
  const stillAllowed = async (): Promise<boolean> => (await checkAgain(request, { params: Promise.resolve({}) })).ok;
  return liveStream({ caller, commandId: command, stillAllowed });
});
