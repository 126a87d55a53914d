"use client";

import { FileCode, Upload } from "lucide-react";
import { type ReactNode, useState } from "react";
import { ActionForm, type FormAction, SubmitButton } from "@/components/ui/action-form";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Dialog } from "@/components/ui/dialog";
import { Input, Textarea } from "@/components/ui/field";
import { FileField } from "@/components/ui/file-field";
import { useToast } from "@/components/ui/toast";
import type { PolicyDraft } from "@/lib/domain/policies/draft";
import { DiffView } from "./diff-view";

interface PolicyEditorProps {
  title: string;
  version: number;
  yaml: string;
  exportLink: ReactNode;
  preview: FormAction<PolicyDraft>;
  save: FormAction<number>;
  /** The settings' fields. */
  children: ReactNode;
}

/** The form, typed YAML and an imported file all end in the same step: read the diff, then save. */
export function PolicyEditor({
  title,
  version,
  yaml,
  exportLink,
  preview,
  save,
  children,
}: PolicyEditorProps): ReactNode {
  const [source, setSource] = useState<"yaml" | "file">();
  const [draft, setDraft] = useState<PolicyDraft>();
  const toast = useToast();
  const basedOn = <input type="hidden" name="basedOn" value={version} />;

  function onSaved(saved: number): void {
    setDraft(undefined);
    setSource(undefined);
    toast({ message: saved === version ? "Nothing changed." : `Saved as version ${saved}.` });
  }

  const actions = (
    <>
      <Button size="sm" onClick={() => setSource("yaml")}>
        <FileCode />
        Edit YAML
      </Button>
      <Button size="sm" onClick={() => setSource("file")}>
        <Upload />
        Import
      </Button>
      {exportLink}
    </>
  );
  return (
    <Card flush title={title} description={`Version ${version}`} actions={actions}>
      <ActionForm
        key={version}
        action={preview}
        onDone={setDraft}
        className="gap-0! *:[[role=alert]]:sticky *:[[role=alert]]:bottom-16 *:[[role=alert]]:m-2"
      >
        {basedOn}
        {children}
        <div className="sticky bottom-0 order-last -mt-px flex justify-end border-t bg-surface px-4 py-3">
          <SubmitButton>Review changes</SubmitButton>
        </div>
      </ActionForm>
      <Dialog
        wide={source === "yaml"}
        open={source !== undefined}
        onClose={() => setSource(undefined)}
        title={source === "file" ? "Import a policy" : "Edit as YAML"}
        description="It replaces the whole policy. A setting that is left out takes its default."
      >
        <ActionForm action={preview} onDone={setDraft} className="whitespace-pre-line">
          {basedOn}
          {source === "file" ? (
            <FileField label="YAML file" name="file" required />
          ) : (
            <Textarea
              label="YAML"
              hideLabel
              mono
              name="yaml"
              rows={18}
              spellCheck={false}
              className="text-xs"
              defaultValue={yaml}
            />
          )}
          <SubmitButton className="self-end">Review changes</SubmitButton>
        </ActionForm>
      </Dialog>
      <Dialog
        wide
        open={draft !== undefined}
        onClose={() => setDraft(undefined)}
        title="Save these changes?"
        description="They become a new version, and apply from the next command."
      >
        <ActionForm action={save} onDone={onSaved}>
          {basedOn}
          <input type="hidden" name="yaml" value={draft?.yaml} />
          <div className="overflow-clip rounded-lg border">
            <DiffView lines={draft?.diff ?? []} />
          </div>
          <Input label="Reason" name="comment" maxLength={1000} placeholder="For the audit history" />
          <SubmitButton className="self-end">Save</SubmitButton>
        </ActionForm>
      </Dialog>
    </Card>
  );
}
