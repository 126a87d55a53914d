import { waitQuerySchema } from "@/lib/domain/command";
import { readQuery } from "@/lib/server/http/body";
import { route } from "@/lib/server/http/route";
import { previewRewind } from "@/lib/server/rewind/rewind";

export const POST = route("undo", ({ request, caller, params }) =>
  previewRewind(caller, params.id, readQuery(request, waitQuerySchema).wait),
);
