"use client";

import { type ReactNode, useState } from "react";
import { ActionForm, type FormAction, SubmitButton } from "@/components/ui/action-form";
import { Input } from "@/components/ui/field";
import { plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";

export function RetentionForm({ days, action }: { days: number | null; action: FormAction<number | null> }): ReactNode {
  const [saved, setSaved] = useState<number | null>();
  const save: typeof action = (form) => {
    setSaved(undefined);
    return action(form);
  };
  return (
    <ActionForm action={save} onDone={setSaved} className="mt-4">
      <div className="flex items-end gap-2">
        <Input
          label="Days to keep reports"
          name="days"
          type="number"
          min={1}
          placeholder="For good"
          defaultValue={days ?? ""}
          className="w-44"
        />
        <SubmitButton variant="secondary">Save</SubmitButton>
      </div>
      {saved !== undefined && (
        <Notice tone="ok" role="status">
          {saved === null
            ? "Saved. Reports are kept for good from now on."
            : `Saved. Reports older than ${plural(saved, "day")} go within the hour.`}
        </Notice>
      )}
    </ActionForm>
  );
}
