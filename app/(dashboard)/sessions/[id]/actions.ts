"use server";

import type { ActionResult } from "@/lib/domain/common/action-result";
import { attemptAs } from "@/lib/server/http/server-action";
import { previewRewind as preview } from "@/lib/server/rewind/rewind";

/** Gives the id of the held rewind. */
export async function previewRewind(commandId: string): Promise<ActionResult<string>> {
  return attemptAs("undo", async (viewer) => (await preview(viewer, commandId)).id);
}
