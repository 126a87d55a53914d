"use client";

import { ShieldCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import { ActionForm, type FormAction, SubmitButton } from "@/components/ui/action-form";
import { FileField } from "@/components/ui/file-field";
import { plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import type { Verification } from "@/lib/domain/history/checkpoint";
import { describeBreak, describeUncovered } from "@/lib/domain/history/describe-event";

export function VerifyForm({ action }: { action: FormAction<Verification> }): ReactNode {
  const [result, setResult] = useState<Verification>();
  const verify: typeof action = (form) => {
    setResult(undefined);
    return action(form);
  };
  return (
    <ActionForm action={verify} onDone={setResult}>
      <FileField
        label="Checkpoints"
        name="checkpoint"
        multiple
        hint="Optional. With a checkpoint that you saved earlier, a cut tail or a rewritten chain shows too."
      />
      <SubmitButton className="self-start">
        <ShieldCheck />
        Verify the chain
      </SubmitButton>
      {result?.whole && (
        <Notice tone="ok" role="status" title="The chain is whole">
          {plural(result.rows, "row")} and {plural(result.commands, "command")} checked
          {result.checkpoints > 0 && `, and ${plural(result.checkpoints, "checkpoint")} matched`}.
          {result.head && <p className="mt-1 font-mono text-xs">Last hash {result.head.hash}</p>}
        </Notice>
      )}
      {result?.uncovered && <Notice tone="warn">{describeUncovered(result.uncovered)}</Notice>}
      {result && !result.whole && (
        <Notice tone="danger" role="alert" title={describeBreak(result.faults)}>
          <ul className="list-disc pl-4">
            {result.faults.map(({ message }) => (
              <li key={message}>{message}</li>
            ))}
          </ul>
        </Notice>
      )}
    </ActionForm>
  );
}
