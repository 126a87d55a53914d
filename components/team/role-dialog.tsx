"use client";

import { type ReactNode, useState } from "react";
import { ActionForm, type FormAction, SubmitButton } from "@/components/ui/action-form";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Notice } from "@/components/ui/notice";
import { useHydrated } from "@/components/ui/use-hydrated";
import { PERSON_ROLES, type Role } from "@/lib/domain/roles";
import { type Holdings, LossList, lostAs } from "./losses";
import { ROLE_LOOK } from "./roles";

interface RoleProps {
  current: Role;
  holdings: Holdings;
  followsGroups: boolean;
}

function RoleFields({ current, holdings, followsGroups }: RoleProps): ReactNode {
  const [chosen, setChosen] = useState(current);
  return (
    <>
      <fieldset aria-label="Role" className="divide-y rounded-lg border">
        {PERSON_ROLES.map((role) => (
          <label key={role} className="flex cursor-pointer items-center gap-3 px-3 py-2.5">
            <input type="radio" name="role" value={role} checked={role === chosen} onChange={() => setChosen(role)} />
            <span className="w-16 shrink-0 font-medium">{ROLE_LOOK[role].label}</span>{" "}
            <span className="text-muted first-letter:uppercase">{ROLE_LOOK[role].meaning}</span>
          </label>
        ))}
      </fieldset>
      {followsGroups && (
        <Notice>
          While they are in one of Caper's groups at the provider, their next sign-in sets the role again.
        </Notice>
      )}
      <div role="status" className="empty:hidden">
        <LossList lost={lostAs(chosen, holdings)} />
      </div>
    </>
  );
}

export function RoleDialog({
  email,
  save,
  ...fields
}: RoleProps & { email: string; save: FormAction<void> }): ReactNode {
  const [open, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  return (
    <>
      <Button size="sm" variant="ghost" disabled={!useHydrated()} onClick={() => setOpen(true)}>
        Change role
      </Button>
      <Dialog
        open={open}
        onClose={close}
        title="Change role"
        description={`${email}. A demotion revokes the tokens that the new role cannot own.`}
      >
        <ActionForm action={save} onDone={close}>
          <RoleFields {...fields} />
          <SubmitButton className="order-last self-end">Save</SubmitButton>
        </ActionForm>
      </Dialog>
    </>
  );
}
