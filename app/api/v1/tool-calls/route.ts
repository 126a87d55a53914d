import { waitQuerySchema } from "@/lib/domain/command";
import { MAX_EDIT_BYTES, toolCallSchema } from "@/lib/domain/tool-call";
import { submitToolCall } from "@/lib/server/commands/tool-calls";
import { waitForSubmitted } from "@/lib/server/commands/wait";
import { readJson, readQuery } from "@/lib/server/http/body";
import { namingFullDisk, refuseIfDatabaseFull, unlessDiskStoppedDatabase } from "@/lib/server/http/full-disk";
import { route } from "@/lib/server/http/route";

export const POST = unlessDiskStoppedDatabase(
  route("submit", async ({ request, caller }) => {
    const { wait = 0 } = readQuery(request, waitQuerySchema);
    const call = await readJson(request, toolCallSchema, MAX_EDIT_BYTES * 2);
    const key = request.headers.get("idempotency-key") ?? undefined;
    const id = await submitToolCall(caller, call, key).catch(refuseIfDatabaseFull);
    return waitForSubmitted(caller, id, { seconds: wait, signal: request.signal }).then(namingFullDisk);
  }),
);
