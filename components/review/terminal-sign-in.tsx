"use client";

import { type ReactNode, useState } from "react";
import { ActionForm, type FormAction, SubmitButton } from "@/components/ui/action-form";
import { Card } from "@/components/ui/card";
import { CopyField } from "@/components/ui/copy-field";

export function TerminalSignIn({ create }: { create: FormAction<string> }): ReactNode {
  const [token, setToken] = useState<string>();
  return (
    <Card>
      <ol className="flex max-w-2xl list-decimal flex-col gap-5 pl-5 marker:text-muted">
        <li>
          <p className="mb-1.5">Run this yourself, in a terminal that no agent uses.</p>
          <CopyField label="The command" value="caper review --sign-in" />
        </li>
        <li>
          <p className="mb-1.5">Paste a token there. It decides in your name, so never give it to an agent.</p>
          {token ? (
            <CopyField label="Your token" value={token} />
          ) : (
            <ActionForm action={create} onDone={setToken}>
              <SubmitButton className="self-start">Create a token</SubmitButton>
            </ActionForm>
          )}
        </li>
        <li>
          Choose a passphrase. The token is stored only under it. To end the sign-in, revoke the token named Terminal on
          the Team page.
        </li>
      </ol>
    </Card>
  );
}
