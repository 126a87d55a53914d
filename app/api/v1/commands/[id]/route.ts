import { followQuerySchema } from "@/lib/domain/command";
import { waitForCommand } from "@/lib/server/commands/wait";
import { readQuery } from "@/lib/server/http/body";
import { namingFullDisk } from "@/lib/server/http/full-disk";
import { route } from "@/lib/server/http/route";

export const GET = route("follow", ({ request, caller, params }) => {
  const { wait = 0, seen } = readQuery(request, followQuerySchema);
  return waitForCommand(caller, params.id, { seconds: wait, seen, signal: request.signal }).then(namingFullDisk);
});
