import { listQuerySchema, MAX_STDIN_BYTES, submissionSchema, waitQuerySchema } from "@/lib/domain/command";
import { listCommands } from "@/lib/server/commands/command-object";
import { submitCommand } from "@/lib/server/commands/submit";
import { waitForSubmitted } from "@/lib/server/commands/wait";
import { readJson, readQuery } from "@/lib/server/http/body";
import { namingFullDisk, refuseIfDatabaseFull, unlessDiskStoppedDatabase } from "@/lib/server/http/full-disk";
import { route } from "@/lib/server/http/route";

export const GET = route("follow", ({ request, caller }) => listCommands(caller, readQuery(request, listQuerySchema)));

export const POST = unlessDiskStoppedDatabase(
  route("submit", async ({ request, caller }) => {
    const { wait = 0 } = readQuery(request, waitQuerySchema);
    const submission = await readJson(request, submissionSchema, MAX_STDIN_BYTES * 1.5);
    const key = request.headers.get("idempotency-key") ?? undefined;
    const id = await submitCommand(caller, submission, key).catch(refuseIfDatabaseFull);
    const options = { seconds: wait, signal: request.signal, background: submission.background };
    return waitForSubmitted(caller, id, options).then(namingFullDisk);
  }),
);
