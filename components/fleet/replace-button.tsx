"use client";

import { type ReactNode, useState } from "react";
import { ShownOnce } from "@/components/team/secret-dialog";
import { ActionForm, type ActionResult, SubmitButton } from "@/components/ui/action-form";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { useHydrated } from "@/components/ui/use-hydrated";

interface ReplaceButtonProps {
  name: string;
  advice: ReactNode;
  /** Gives the new secret. */
  replace: () => Promise<ActionResult<string>>;
}

export function ReplaceButton({ name, advice, replace }: ReplaceButtonProps): ReactNode {
  const [open, setOpen] = useState(false);
  const [secret, setSecret] = useState<string>();
  function close(): void {
    setOpen(false);
    setSecret(undefined);
  }
  return (
    <>
      <Button size="sm" variant="ghost" disabled={!useHydrated()} onClick={() => setOpen(true)}>
        Replace
      </Button>
      <Dialog
        open={open}
        onClose={close}
        title={`Replace ${name}?`}
        description="The token gets a new secret, and keeps its workers, sessions, holds and undo. The old secret works until the new one is first used, and for a day at most."
      >
        {secret ? (
          <ShownOnce label="Token" secret={secret} onDone={close}>
            {advice}
          </ShownOnce>
        ) : (
          <ActionForm action={() => replace()} onDone={setSecret}>
            <div className="order-last flex justify-end gap-2">
              <Button onClick={close}>Not now</Button>
              <SubmitButton>Replace the token</SubmitButton>
            </div>
          </ActionForm>
        )}
      </Dialog>
    </>
  );
}
