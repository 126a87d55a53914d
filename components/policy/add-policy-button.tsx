"use client";

import { Plus } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useId, useState } from "react";
import { ActionForm, type FormAction, SubmitButton } from "@/components/ui/action-form";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Input } from "@/components/ui/field";
import { withQuery } from "@/lib/domain/common/query";
import { isRepository } from "@/lib/domain/policies/remotes";

const KINDS = {
  folder: { label: "Folder", placeholder: "/srv/payments", hint: "It covers all below it, on every machine." },
  repository: {
    label: "Git remote",
    placeholder: "github.com/acme/payments",
    hint: "It covers every clone, over SSH or HTTPS. github.com/acme covers all of that owner's repositories.",
  },
};

function ScopeFields({ known }: { known: string[] }): ReactNode {
  const [kind, setKind] = useState<keyof typeof KINDS>("folder");
  const list = useId();
  return (
    <>
      <fieldset aria-label="What it covers" className="flex gap-5">
        {(["folder", "repository"] as const).map((one) => (
          <label key={one} className="flex cursor-pointer items-center gap-2">
            <input type="radio" name="kind" checked={one === kind} onChange={() => setKind(one)} />A {one}
          </label>
        ))}
      </fieldset>
      <Input {...KINDS[kind]} name="workspace" mono required list={list} />
      <datalist id={list}>
        {known
          .filter((scope) => isRepository(scope) === (kind === "repository"))
          .map((scope) => (
            <option key={scope} value={scope} />
          ))}
      </datalist>
    </>
  );
}

export function AddPolicyButton({ known, action }: { known: string[]; action: FormAction<string> }): ReactNode {
  const [open, setOpen] = useState(false);
  const router = useRouter();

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
        description="It starts as a copy of the policy that applies there now, and does not follow later changes to that one."
      >
        <ActionForm action={action} onDone={onDone}>
          <ScopeFields known={known} />
          <SubmitButton className="self-end">Add policy</SubmitButton>
        </ActionForm>
      </Dialog>
    </>
  );
}
