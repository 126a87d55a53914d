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
import { MAX_POLICY_BYTES, TOO_LARGE } from "@/lib/domain/policies/size";
import { DiffView } from "./diff-view";
import { type Compare, DraftComparison } from "./draft-comparison";
import { Warnings } from "./warnings";

interface PolicyEditorProps {
  title: string;
  version: number;
  yaml: string;
  exportLink: ReactNode;
  preview: FormAction<PolicyDraft>;
  compare: Compare;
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
  compare,
  save,
  children,
}: PolicyEditorProps): ReactNode {
  const [source, setSource] = useState<"yaml" | "file">();
  const [draft, setDraft] = useState<PolicyDraft>();
  const toast = useToast();
  const basedOn = <input type="hidden" name="basedOn" value={version} />;

  // The server drops a far larger request before it can say why. UTF-16 takes twice the room.
  const review: FormAction<PolicyDraft> = async (form) =>
    new Blob([...form.values()]).size > 2 * MAX_POLICY_BYTES ? { ok: false, message: TOO_LARGE } : preview(form);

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
        action={review}
        onDone={setDraft}
        className="gap-0! *:[[role=alert]]:sticky *:[[role=alert]]:bottom-16 *:[[role=alert]]:m-2 *:[[role=alert]]:whitespace-pre-line"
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
        <ActionForm action={review} onDone={setDraft} className="whitespace-pre-line">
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
        <ActionForm action={save} onDone={onSaved} className="*:[[role=alert]]:sticky *:[[role=alert]]:bottom-22">
          {basedOn}
          <input type="hidden" name="yaml" value={draft?.yaml} />
          <Warnings warnings={draft?.warnings ?? []} />
          {draft && draft.diff.length > 0 && <DraftComparison version={version} yaml={draft.yaml} compare={compare} />}
          <div className="overflow-clip rounded-lg border">
            <DiffView lines={draft?.diff ?? []} />
          </div>
          <div className="sticky bottom-0 order-last -mx-5 -mb-5 flex items-end gap-3 border-t bg-surface px-5 py-3">
            <Input
              label="Reason"
              name="comment"
              maxLength={1000}
              placeholder="For the audit history"
              className="flex-1"
            />
            <SubmitButton>Save</SubmitButton>
          </div>
        </ActionForm>
      </Dialog>
    </Card>
  );
}
