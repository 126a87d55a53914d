"use client";

import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { ActionForm, type ActionResult, SubmitButton } from "@/components/ui/action-form";
import { Input } from "@/components/ui/field";
import { FileField } from "@/components/ui/file-field";
import { withQuery } from "@/lib/domain/common/query";

/** Goes through the API, because results can be larger than a server action takes. */
async function upload(form: FormData): Promise<ActionResult<string>> {
  const file = form.get("results");
  if (!(file instanceof File)) return { ok: false, message: "Choose a file." };
  const name = String(form.get("name")).trim() || file.name.slice(0, 100);
  const response = await fetch(withQuery("/api/v1/labelled-sets", { name }), { method: "POST", body: file });
  const answer: { id: string; detail: string } = await response.json();
  return response.ok ? { ok: true, value: answer.id } : { ok: false, message: answer.detail };
}

export function LoadSetForm(): ReactNode {
  const router = useRouter();
  return (
    <ActionForm
      action={upload}
      onDone={(sample) => router.push(withQuery("/tuning", { sample }))}
      className="whitespace-pre-line"
    >
      <div className="grid items-end gap-3 sm:grid-cols-[2fr_1fr_auto]">
        <FileField label="Results file" name="results" required />
        <Input label="Name" name="name" maxLength={100} placeholder="The file's name" />
        <SubmitButton>Load set</SubmitButton>
      </div>
    </ActionForm>
  );
}
