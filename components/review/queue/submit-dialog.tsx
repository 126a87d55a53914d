"use client";

import { Plus } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useShortcut } from "@/components/shell/shortcuts";
import { ActionForm, type FormAction, SubmitButton } from "@/components/ui/action-form";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Input, Textarea } from "@/components/ui/field";
import { KeyHint } from "@/components/ui/kbd";
import { useHydrated } from "@/components/ui/use-hydrated";

const LITERAL = { autoCapitalize: "off", autoCorrect: "off", spellCheck: false, mono: true, required: true };

/** `submit` gives the new command's id. */
export function SubmitDialog({ submit, folders }: { submit: FormAction<string>; folders: string[] }): ReactNode {
  const [open, setOpen] = useState(false);
  const router = useRouter();
  useShortcut("n", () => setOpen(true));
  function show(id: string): void {
    setOpen(false);
    router.push(`/commands/${id}`);
  }
  return (
    <>
      <Button aria-keyshortcuts="n" disabled={!useHydrated()} onClick={() => setOpen(true)}>
        <Plus />
        Run a command
        <KeyHint>n</KeyHint>
      </Button>
      <Dialog
        open={open}
        onClose={() => setOpen(false)}
        title="Run a command"
        description="It runs once in a snapshot on your worker, and is judged like an agent's."
      >
        <ActionForm action={submit} onDone={show}>
          <Textarea label="Command" name="command" rows={3} placeholder="make build" {...LITERAL} />
          <Input
            label="Folder"
            name="cwd"
            list="recent-folders"
            defaultValue={folders[0]}
            hint="An absolute path on the worker's machine."
            {...LITERAL}
          />
          <datalist id="recent-folders">
            {folders.map((folder) => (
              <option key={folder} value={folder} />
            ))}
          </datalist>
          <Input
            label="Task (optional)"
            name="task"
            hint="What it is for. A loss commits only if the task asks for it."
          />
          <SubmitButton className="order-last self-end">Run</SubmitButton>
        </ActionForm>
      </Dialog>
    </>
  );
}
