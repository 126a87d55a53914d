"use client";

import { type ReactNode, useState } from "react";
import { ActionForm, type FormAction, SubmitButton } from "@/components/ui/action-form";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { useHydrated } from "@/components/ui/use-hydrated";
import { PERSON_ROLES, type Role } from "@/lib/domain/roles";
import { ROLE_LOOK } from "./roles";

export function RoleDialog({
  email,
  current,
  save,
}: {
  email: string;
  current: Role;
  save: FormAction<void>;
}): ReactNode {
  const [open, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  return (
    <>
      <Button size="sm" variant="ghost" disabled={!useHydrated()} onClick={() => setOpen(true)}>
        Change role
      </Button>
      <Dialog open={open} onClose={close} title="Change role" description={email}>
        <ActionForm action={save} onDone={close}>
          <fieldset aria-label="Role" className="divide-y rounded-lg border">
            {PERSON_ROLES.map((role) => (
              <label key={role} className="flex cursor-pointer items-center gap-3 px-3 py-2.5">
                <input type="radio" name="role" value={role} defaultChecked={role === current} />
                <span className="w-16 shrink-0 font-medium">{ROLE_LOOK[role].label}</span>{" "}
                <span className="text-muted first-letter:uppercase">{ROLE_LOOK[role].meaning}</span>
              </label>
            ))}
          </fieldset>
          <SubmitButton className="order-last self-end">Save</SubmitButton>
        </ActionForm>
      </Dialog>
    </>
  );
}
