"use client";

import { Rewind } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { ActionForm, type ActionResult, SubmitButton } from "@/components/ui/action-form";

/** Leads to the preview, where the rewind is committed or dropped. */
export function RewindButton({ preview }: { preview: () => Promise<ActionResult<string>> }): ReactNode {
  const router = useRouter();
  return (
    <ActionForm action={() => preview()} onDone={(id) => router.push(`/commands/${id}`)} className="mb-2 gap-2!">
      <SubmitButton variant="secondary" size="sm" className="self-start">
        <Rewind />
        Rewind to here…
      </SubmitButton>
    </ActionForm>
  );
}
