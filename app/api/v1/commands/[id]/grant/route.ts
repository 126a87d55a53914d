import { grantRequestSchema } from "@/lib/domain/review/prompt";
import { readJson } from "@/lib/server/http/body";
import { route } from "@/lib/server/http/route";
import { issueGrant } from "@/lib/server/review/prompts/grants";

export const POST = route("submit", async ({ request, caller, params }) =>
  issueGrant(caller, params.id, (await readJson(request, grantRequestSchema)).key),
);
