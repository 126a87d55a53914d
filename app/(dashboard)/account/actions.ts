"use server";

import { cookies } from "next/headers";
import { redirect } from "next/navigation";
import { parseTheme, THEME_COOKIE } from "@/components/shell/theme";
import type { ActionResult } from "@/lib/domain/common/action-result";
import { setPassword, signOut, startOidcSignIn, updateAccount } from "@/lib/server/auth/sign-in";
import { attemptAs, changeAs, textField } from "@/lib/server/http/server-action";

const YEAR_SECONDS = 365 * 24 * 3600;

export async function saveProfile(form: FormData): Promise<ActionResult<void>> {
  return changeAs("read", (viewer) =>
    updateAccount(viewer, { name: textField(form, "name"), email: textField(form, "email") }),
  );
}

export async function savePassword(form: FormData): Promise<ActionResult<void>> {
  return changeAs("read", (viewer) =>
    setPassword(viewer, { password: textField(form, "password"), currentPassword: textField(form, "current") }),
  );
}

export async function connectProvider(): Promise<ActionResult> {
  return attemptAs("read", async () => redirect(await startOidcSignIn("/account", { connect: true })));
}

export async function saveTheme(theme: string): Promise<void> {
  (await cookies()).set(THEME_COOKIE, parseTheme(theme), { maxAge: YEAR_SECONDS, sameSite: "lax", httpOnly: true });
}

export async function leave(): Promise<void> {
  await signOut();
  redirect("/sign-in");
}
