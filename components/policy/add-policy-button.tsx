"use client";

import { Plus } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useId, useState } from "react";
import { ActionForm, type FormAction, SubmitButton } from "@/components/ui/action-form";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Input } from "@/components/ui/field";
import { withQuery } from "@/lib/domain/common/query";

export function AddPolicyButton({ known, action }: { known: string[]; action: FormAction<string> }): ReactNode {
  const [open, setOpen] = useState(false);
  const router = useRouter();
  const list = useId();

  function onDone(workspace: string): void {
    setOpen(false);
    router.push(withQuery("/policies", { workspace }));
  }

  return (
    <>
      <Button onClick={() => setOpen(true)}>
        <Plus />
        Add a workspace policy
      </Button>
      <Dialog
        open={open}
        onClose={() => setOpen(false)}
        title="Add a workspace policy"
        description="It covers the folder and all below it. It starts as a copy of the policy that applies there now, and does not follow later changes to that one."
      >
        <ActionForm action={action} onDone={onDone}>
          <Input label="Folder" name="workspace" mono required list={list} placeholder="/srv/payments" />
          <datalist id={list}>
            {known.map((path) => (
              <option key={path} value={path} />
            ))}
          </datalist>
          <SubmitButton className="self-end">Add policy</SubmitButton>
        </ActionForm>
      </Dialog>
    </>
  );
}
