"use server";

import type { ActionResult } from "@/lib/domain/common/action-result";
import { changeAs } from "@/lib/server/http/server-action";
import { replaceToken } from "@/lib/server/team/tokens";

export async function replaceSecret(id: string): Promise<ActionResult<string>> {
  return changeAs("ownTokens", (viewer) => replaceToken(id, viewer));
}
