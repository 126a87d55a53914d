import { waitQuerySchema } from "@/lib/domain/command";
import type { Permission } from "@/lib/domain/roles";
import type { Caller } from "../auth/caller";
import { waitForCommand } from "../commands/wait";
import { readQuery } from "./body";
import { type Handler, route } from "./route";

/** A route that acts on a command, then answers as reading it with `?wait=` would. */
export function commandAction(
  permission: Permission,
  act: (caller: Caller, id: string, request: Request) => Promise<unknown>,
): Handler {
  return route(permission, async ({ request, caller, params }) => {
    const { wait = 0 } = readQuery(request, waitQuerySchema);
    await act(caller, params.id, request);
    return waitForCommand(caller, params.id, { seconds: wait, signal: request.signal });
  });
}
