"use client";

import { type ReactNode, useState } from "react";
import { ActionForm, type FormAction, SubmitButton } from "@/components/ui/action-form";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Input } from "@/components/ui/field";
import { useHydrated } from "@/components/ui/use-hydrated";
import type { ModelUse } from "@/lib/domain/history/overview";

export function PriceButton({ use: { model, price }, action }: { use: ModelUse; action: FormAction<void> }): ReactNode {
  const [open, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  const field = { type: "number", min: 0, step: "any", required: true };
  return (
    <>
      <Button size="sm" disabled={!useHydrated()} onClick={() => setOpen(true)}>
        {price ? "Change price" : "Set price"}
      </Button>
      <Dialog open={open} onClose={close} title={`Price of ${model}`} description="In US dollars for a million tokens.">
        <ActionForm action={action} onDone={close}>
          <input type="hidden" name="model" value={model} />
          <div className="grid grid-cols-2 gap-3">
            <Input label="Input" name="input" defaultValue={price?.input} {...field} />
            <Input label="Output" name="output" defaultValue={price?.output} {...field} />
          </div>
          <SubmitButton className="self-end">Save price</SubmitButton>
        </ActionForm>
      </Dialog>
    </>
  );
}
