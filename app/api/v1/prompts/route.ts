import { promptQuerySchema } from "@/lib/domain/rewind";
import { readQuery } from "@/lib/server/http/body";
import { route } from "@/lib/server/http/route";
import { latestPrompts } from "@/lib/server/rewind/prompts";

export const GET = route("undo", async ({ request }) => ({
  prompts: await latestPrompts(readQuery(request, promptQuerySchema)),
}));
