import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { CommandPage } from "@/components/review/command-page";
import { requirePermission } from "@/lib/server/auth/viewer";
import { loadCommandView } from "@/lib/server/review/load-command";
import { VerdictLabel } from "../../tuning/verdict-label";
import { cancel, decide, undo } from "./actions";

export const metadata: Metadata = { title: "Command" };

export default async function CommandRoute({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  const viewer = await requirePermission("read");
  const view = await loadCommandView(viewer, (await params).id);
  if (!view) notFound();
  return (
    <CommandPage
      view={view}
      viewer={{ id: viewer.userId, role: viewer.role }}
      decide={decide}
      undo={undo.bind(null, view.id)}
      cancel={cancel.bind(null, view.id)}
      feedback={<VerdictLabel commandId={view.id} />}
    />
  );
}
