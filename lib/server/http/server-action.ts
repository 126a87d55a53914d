import { refresh } from "next/cache";
import type { ActionResult } from "@/lib/domain/common/action-result";
import type { Permission } from "@/lib/domain/roles";
import { requirePermission, type Viewer } from "../auth/viewer";

/** Turns a refusal into a result that a form shows. Faults and redirects still throw. */
export async function attempt<Value>(work: () => Promise<Value>): Promise<ActionResult<Value>> {
  try {
    return { ok: true, value: await work() };
  } catch (error) {
    if (error instanceof Error && error.name === "Problem") return { ok: false, message: error.message };
    throw error;
  }
}

/** The body of a server action, which anyone can call: it runs only for a person who has the permission. */
export function attemptAs<Value>(
  permission: Permission,
  work: (viewer: Viewer) => Promise<Value>,
): Promise<ActionResult<Value>> {
  return attempt(async () => work(await requirePermission(permission)));
}

/** The same, for an action after which the page is drawn again. */
export async function changeAs<Value>(
  permission: Permission,
  work: (viewer: Viewer) => Promise<Value>,
): Promise<ActionResult<Value>> {
  const result = await attemptAs(permission, work);
  if (result.ok) refresh();
  return result;
}

export function textField(form: FormData, name: string): string {
  const value = form.get(name);
  return typeof value === "string" ? value : "";
}
