/** What a server action tells the form that called it. */
export type ActionResult<Value = undefined> = { ok: true; value: Value } | { ok: false; message: string };
