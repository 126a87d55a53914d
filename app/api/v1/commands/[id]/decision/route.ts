import { decisionSchema } from "@/lib/domain/command";
import { decideCommand } from "@/lib/server/commands/decide";
import { readJson } from "@/lib/server/http/body";
import { commandAction } from "@/lib/server/http/command-action";

export const POST = commandAction("decide", async (caller, id, request) =>
  decideCommand(caller, id, await readJson(request, decisionSchema)),
);
