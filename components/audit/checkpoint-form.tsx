"use client";

import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { ActionForm, type FormAction, SubmitButton } from "@/components/ui/action-form";
import type { Checkpoint } from "@/lib/domain/history/checkpoint";

function download(checkpoint: Checkpoint): void {
  const link = document.createElement("a");
  link.href = `data:application/json,${encodeURIComponent(`${JSON.stringify(checkpoint)}\n`)}`;
  link.download = `caper-checkpoint-${checkpoint.seq}.json`;
  link.click();
}

export function CheckpointForm({ action }: { action: FormAction<Checkpoint> }): ReactNode {
  return (
    <ActionForm action={action} onDone={download} success="Signed. Keep the file away from this server.">
      <p className="text-muted">
        A checkpoint is a signed record of the chain's last row. Keep it where whoever runs the database cannot change
        it, and they cannot cut or rewrite anything up to that row unseen.
      </p>
      <SubmitButton variant="secondary" className="self-start">
        <Download />
        Download a checkpoint
      </SubmitButton>
    </ActionForm>
  );
}
