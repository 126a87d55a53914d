"use server";

import type { ActionResult } from "@/lib/domain/common/action-result";
import { priceSchema, setPrice } from "@/lib/server/history/overview";
import { changeAs } from "@/lib/server/http/server-action";
import { parseOrRefuse } from "@/lib/server/problem";

export async function savePrice(form: FormData): Promise<ActionResult<void>> {
  return changeAs("editPolicy", async ({ actor }) => {
    await setPrice(actor, parseOrRefuse(priceSchema, Object.fromEntries(form)));
  });
}
