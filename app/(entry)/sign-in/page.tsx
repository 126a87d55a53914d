import type { Metadata } from "next";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { Standalone } from "@/components/shell/standalone";
import { ActionForm, SubmitButton } from "@/components/ui/action-form";
import { Input } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { signInErrorMessage } from "@/lib/server/auth/errors";
import { localPath } from "@/lib/server/auth/sign-in";
import { getViewer } from "@/lib/server/auth/viewer";
import { signIn } from "../actions";
import { ProviderForm } from "../provider-form";

export const metadata: Metadata = { title: "Sign in" };

interface SignInProps {
  searchParams: Promise<Record<string, string | string[] | undefined>>;
}

export default async function SignInPage({ searchParams }: SignInProps): Promise<ReactNode> {
  const { next: wanted, error } = await searchParams;
  const next = localPath([wanted].flat()[0]);
  if (await getViewer()) redirect(next);
  const help = (
    <>
      No password, or forgotten it? On the server's machine, <code className="text-ink">caper login</code> prints a
      one-time sign-in link.
    </>
  );
  return (
    <Standalone title="Sign in" description="Review what your agents' commands did." footer={help}>
      {error && (
        <Notice tone="danger" role="alert">
          {signInErrorMessage(error)}
        </Notice>
      )}
      <ProviderForm next={next} />
      <ActionForm action={signIn}>
        <input type="hidden" name="next" value={next} />
        <Input label="Email" name="email" type="email" autoComplete="username" required />
        <Input label="Password" name="password" type="password" autoComplete="current-password" required />
        <SubmitButton size="lg" className="order-last">
          Sign in
        </SubmitButton>
      </ActionForm>
    </Standalone>
  );
}
