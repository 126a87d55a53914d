"use server";

import type { ActionResult } from "@/lib/domain/common/action-result";
import { floorsAsTyped } from "@/lib/domain/fleet/floors";
import { dismissLoss } from "@/lib/server/fleet/coverage";
import { removeHostedWorker } from "@/lib/server/fleet/enrolment";
import { setFloors } from "@/lib/server/fleet/floors";
import { changeAs, textField } from "@/lib/server/http/server-action";
import { setWorkerShared } from "@/lib/server/team/workers";

export async function saveShared(id: string, shared: boolean): Promise<ActionResult<void>> {
  return changeAs("manageTeam", (viewer) => setWorkerShared(viewer, id, shared));
}

export async function removeWorker(id: string): Promise<ActionResult<void>> {
  return changeAs("manageTeam", (viewer) => removeHostedWorker(viewer, id));
}

export async function dismissMissingHook(workerId: string, agent: string): Promise<ActionResult<void>> {
  return changeAs("manageTeam", (viewer) => dismissLoss(viewer, workerId, agent));
}

export async function saveFloors(seen: number, form: FormData): Promise<ActionResult<number>> {
  const field = (name: string): string => textField(form, name);
  return changeAs("manageTeam", (viewer) => setFloors(viewer, floorsAsTyped(field), seen));
}
