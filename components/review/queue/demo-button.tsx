import type { ReactNode } from "react";
import { ActionForm, type FormAction, SubmitButton } from "@/components/ui/action-form";

export function DemoButton({ run }: { run: FormAction<void> }): ReactNode {
  return (
    <ActionForm action={run} className="max-w-md items-center text-left">
      <SubmitButton>Run the demo</SubmitButton>
      <p className="-mt-2 text-center text-muted text-xs">
        Three real commands in a sample project, one for each verdict.
      </p>
    </ActionForm>
  );
}
