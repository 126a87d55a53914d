"use client";

import { Flag } from "lucide-react";
import { type ReactNode, useState } from "react";
import { ActionForm, type FormAction, SubmitButton } from "@/components/ui/action-form";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Textarea } from "@/components/ui/field";
import { useHydrated } from "@/components/ui/use-hydrated";
import type { Answer } from "@/lib/domain/tuning/cells";
import type { Labelling } from "@/lib/domain/tuning/views";

const CHOICES = [
  ["commit", "It should commit"],
  ["rollback", "It should roll back"],
] as const;

interface LabelButtonProps {
  commandId: string;
  labelling: Labelling;
  action: FormAction<Answer>;
}

export function LabelButton({
  commandId,
  labelling: { standing, awaitsCheck, label },
  action,
}: LabelButtonProps): ReactNode {
  const [open, setOpen] = useState(false);
  const choices = CHOICES.filter(([answer]) => awaitsCheck || answer !== standing);
  const title = awaitsCheck ? "Answer spot check" : label ? "Change label" : "Mark verdict wrong";

  return (
    <>
      <Button size="sm" disabled={!useHydrated()} onClick={() => setOpen(true)}>
        <Flag className="size-3.5" />
        {title}
      </Button>
      <Dialog
        open={open}
        onClose={() => setOpen(false)}
        title={title}
        description="Your answer helps to tune the thresholds. It changes nothing in the workspace, and the agent is not told."
      >
        <ActionForm action={action} onDone={() => setOpen(false)}>
          <input type="hidden" name="commandId" value={commandId} />
          {label && <input type="hidden" name="replaces" value={label.answer} />}
          <Textarea label="Why" name="note" rows={3} maxLength={1000} placeholder="For the audit history" />
          <div className="flex flex-wrap justify-end gap-2">
            {choices.map(([answer, text]) => (
              <SubmitButton
                key={answer}
                name="answer"
                value={answer}
                variant={choices.length > 1 ? "secondary" : "primary"}
              >
                {text}
              </SubmitButton>
            ))}
          </div>
        </ActionForm>
      </Dialog>
    </>
  );
}
