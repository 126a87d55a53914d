import { waitQuerySchema } from "@/lib/domain/command";
import { requestUndo } from "@/lib/server/commands/undo";
import { readQuery } from "@/lib/server/http/body";
import { route } from "@/lib/server/http/route";

export const POST = route("undo", ({ request, caller, params }) =>
  requestUndo(caller, params.id, readQuery(request, waitQuerySchema).wait),
);
