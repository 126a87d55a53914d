"use server";

import { redirect } from "next/navigation";
import type { ActionResult } from "@/lib/domain/common/action-result";
import { acceptInvitation, localPath, signInWithPassword, startOidcSignIn } from "@/lib/server/auth/sign-in";
import { attempt, textField } from "@/lib/server/http/server-action";

export async function signIn(form: FormData): Promise<ActionResult> {
  return attempt(async () => {
    await signInWithPassword({ email: textField(form, "email"), password: textField(form, "password") });
    redirect(localPath(textField(form, "next")));
  });
}

export async function signInWithProvider(form: FormData): Promise<ActionResult> {
  return attempt(async () =>
    redirect(await startOidcSignIn(textField(form, "next"), { invitation: textField(form, "invitation") })),
  );
}

export async function join(form: FormData): Promise<ActionResult> {
  return attempt(async () => {
    const secret = textField(form, "secret");
    await acceptInvitation({ secret, name: textField(form, "name"), password: textField(form, "password") });
    redirect("/");
  });
}
