"use server";

import type { ActionResult } from "@/lib/domain/common/action-result";
import { changeAs } from "@/lib/server/http/server-action";
import { setWorkerShared } from "@/lib/server/team/workers";

export async function saveShared(id: string, shared: boolean): Promise<ActionResult<void>> {
  return changeAs("manageTeam", (viewer) => setWorkerShared(viewer, id, shared));
}
