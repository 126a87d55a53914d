import type { CommandObject } from "@/lib/domain/command";
import { CaperClient, type WaitOptions } from "@/sdk/client";
import { resolveConnection } from "@/sdk/connection";
import { CaperError } from "@/sdk/errors";
import { send } from "@/sdk/transport";

/** Cancels a command and returns it as it ended, waiting for as long as the caller says. */
export async function cancelAndWait(id: string, options: WaitOptions): Promise<CommandObject> {
  const connection = resolveConnection();
  const path = `/api/v1/commands/${encodeURIComponent(id)}/cancel`;
  await send(connection, { method: "POST", path, body: {} }).catch((error) => {
    // A commit that has begun can still meet a conflict, so only the ending says whether it was too late.
    if (!(error instanceof CaperError && error.code === "wrong-state")) throw error;
  });
  return new CaperClient(connection).wait(id, options);
}
