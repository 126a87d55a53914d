"use client";

import { type ReactNode, useState } from "react";
import { ActionForm, type ActionResult, SubmitButton } from "@/components/ui/action-form";
import { Input, Textarea } from "@/components/ui/field";
import { useToast } from "@/components/ui/toast";
import { type Floors, LIMIT_LABELS } from "@/lib/domain/fleet/floors";

interface FloorsFormProps {
  floors: Floors;
  version: number;
  /** Absent for someone who may only read. It gives the new version. */
  save?: (seen: number, form: FormData) => Promise<ActionResult<number>>;
}

export function FloorsForm({ floors, version, save }: FloorsFormProps): ReactNode {
  // The page may be drawn again while the fields keep what was typed over an earlier version.
  const [seen, setSeen] = useState(version);
  const toast = useToast();
  const paths = { mono: true, rows: 5, spellCheck: false, autoCapitalize: "off", readOnly: !save } as const;
  const fields = (
    <>
      <div className="grid gap-4 md:grid-cols-2">
        <Textarea
          {...paths}
          label="Hidden paths"
          name="hide"
          defaultValue={floors.hide.join("\n")}
          hint="One a line, such as ~/.kube. No command sees them, and no workspace may overlap one."
        />
        <Textarea
          {...paths}
          label="Roots"
          name="roots"
          defaultValue={floors.roots.join("\n")}
          hint="One a line, such as ~/work. Workspaces must be under one of them. Empty allows any folder."
        />
      </div>
      <fieldset>
        <legend className="mb-2 text-muted text-xs">
          The most that one command may use. Empty leaves it to the worker.
        </legend>
        <div className="grid grid-cols-2 gap-4 md:grid-cols-4">
          {Object.entries(LIMIT_LABELS).map(([name, label]) => (
            <Input
              key={name}
              label={label}
              name={name}
              inputMode="numeric"
              autoComplete="off"
              readOnly={!save}
              defaultValue={floors.limits[name as keyof Floors["limits"]]}
            />
          ))}
        </div>
      </fieldset>
    </>
  );
  if (!save) return <div className="flex flex-col gap-4">{fields}</div>;
  return (
    <ActionForm
      action={(form) => save(seen, form)}
      onDone={(saved) => {
        setSeen(saved);
        toast({ message: "Saved. Every worker keeps to them from its next command on." });
      }}
    >
      {fields}
      <SubmitButton className="order-last self-end">Save the floors</SubmitButton>
    </ActionForm>
  );
}
