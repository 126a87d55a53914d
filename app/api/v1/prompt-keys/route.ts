import { promptKeyRequestSchema } from "@/lib/domain/review/prompt";
import { readJson } from "@/lib/server/http/body";
import { route } from "@/lib/server/http/route";
import { createPromptKey } from "@/lib/server/review/prompts/keys";

export const POST = route("decide", async ({ request, caller }) => {
  const { agentToken } = await readJson(request, promptKeyRequestSchema);
  return { key: await createPromptKey(caller, agentToken) };
});
