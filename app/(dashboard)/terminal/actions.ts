"use server";

import type { ActionResult } from "@/lib/domain/common/action-result";
import { attemptAs } from "@/lib/server/http/server-action";
import { createTokenFor } from "@/lib/server/team/tokens";

export async function createTerminalToken(): Promise<ActionResult<string>> {
  return attemptAs("decide", (viewer) => createTokenFor(viewer, { name: "Terminal", role: "reviewer" }));
}
