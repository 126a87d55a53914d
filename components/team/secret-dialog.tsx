"use client";

import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { ActionForm, type FormAction, SubmitButton } from "@/components/ui/action-form";
import { Button } from "@/components/ui/button";
import { CopyField } from "@/components/ui/copy-field";
import { Dialog } from "@/components/ui/dialog";
import { Select } from "@/components/ui/field";
import { useHydrated } from "@/components/ui/use-hydrated";
import type { Role } from "@/lib/domain/roles";
import { ROLE_LOOK } from "./roles";

interface SecretDialogProps {
  title: string;
  confirm: string;
  roles: readonly Role[];
  usualRole: Role;
  /** Gives the secret. */
  create: FormAction<string>;
  secretLabel: string;
  /** What to do with the secret. */
  advice?: ReactNode;
  adviceByRole?: Record<string, ReactNode>;
  children: ReactNode;
}

export function ShownOnce(props: { label: string; secret: string; onDone(): void; children: ReactNode }): ReactNode {
  return (
    <>
      <CopyField label={props.label} value={props.secret} />
      <p className="text-muted">Copy it now: it is not shown again. {props.children}</p>
      <Button variant="primary" className="self-end" onClick={props.onDone}>
        Done
      </Button>
    </>
  );
}

/** Makes something that carries a role and whose secret is shown only once: a token or an invitation. */
export function SecretDialog(props: SecretDialogProps): ReactNode {
  const { title, confirm, roles, usualRole, create, secretLabel, advice, adviceByRole, children } = props;
  const [open, setOpen] = useState(false);
  const [secret, setSecret] = useState<string>();
  const [chosen, setChosen] = useState("");
  function submit(form: FormData): ReturnType<typeof create> {
    setChosen(String(form.get("role")));
    return create(form);
  }
  function close(): void {
    setOpen(false);
    setSecret(undefined);
  }
  return (
    <>
      <Button size="sm" disabled={!useHydrated()} onClick={() => setOpen(true)}>
        <Plus className="size-3.5" />
        {title}
      </Button>
      <Dialog open={open} onClose={close} title={title}>
        {secret ? (
          <ShownOnce label={secretLabel} secret={secret} onDone={close}>
            {adviceByRole?.[chosen] ?? advice}
          </ShownOnce>
        ) : (
          <ActionForm action={submit} onDone={setSecret}>
            {children}
            <Select label="Role" name="role" defaultValue={roles.includes(usualRole) ? usualRole : roles[0]}>
              {roles.map((role) => (
                <option key={role} value={role}>
                  {ROLE_LOOK[role].label}: {ROLE_LOOK[role].meaning}
                </option>
              ))}
            </Select>
            <SubmitButton className="order-last self-end">{confirm}</SubmitButton>
          </ActionForm>
        )}
      </Dialog>
    </>
  );
}
