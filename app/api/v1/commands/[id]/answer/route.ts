import { promptAnswerSchema } from "@/lib/domain/review/prompt";
import { readJson } from "@/lib/server/http/body";
import { commandAction } from "@/lib/server/http/command-action";
import { redeemGrant } from "@/lib/server/review/prompts/grants";

export const POST = commandAction("submit", async (caller, id, request) =>
  redeemGrant(caller, id, await readJson(request, promptAnswerSchema)),
);
