"use client";

import { type ReactNode, useState } from "react";
import { ActionForm, type ActionResult, SubmitButton } from "./action-form";
import { Button, type ButtonLook } from "./button";
import { Dialog } from "./dialog";
import { useHydrated } from "./use-hydrated";

interface ConfirmButtonProps extends ButtonLook {
  title: string;
  description: ReactNode;
  confirm: string;
  action: () => Promise<ActionResult<unknown>>;
  children: ReactNode;
}

/** A button that asks before it acts, and shows a refusal in its dialog. */
export function ConfirmButton({
  title,
  description,
  confirm,
  action,
  children,
  ...look
}: ConfirmButtonProps): ReactNode {
  const [open, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  return (
    <>
      <Button {...look} disabled={!useHydrated()} onClick={() => setOpen(true)}>
        {children}
      </Button>
      <Dialog open={open} onClose={close} title={title} description={description}>
        <ActionForm action={() => action()} onDone={close}>
          <div className="order-last flex justify-end gap-2">
            <Button onClick={close}>Not now</Button>
            <SubmitButton>{confirm}</SubmitButton>
          </div>
        </ActionForm>
      </Dialog>
    </>
  );
}
