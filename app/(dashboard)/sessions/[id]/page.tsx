import { ArrowDown, ArrowUp } from "lucide-react";
import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { type PromptMark, SessionTimeline } from "@/components/audit/session-timeline";
import { RewindButton } from "@/components/rewind/rewind-button";
import { ButtonLink } from "@/components/ui/button";
import { formatMoment } from "@/components/ui/format";
import { Page, PageHeader } from "@/components/ui/page";
import { VisibleText } from "@/components/ui/visible-text";
import { givenValues, type SearchParams, withQuery } from "@/lib/domain/common/query";
import { can } from "@/lib/domain/roles";
import { requirePermission } from "@/lib/server/auth/viewer";
import { timelineOf } from "@/lib/server/history/timeline";
import { promptsOf } from "@/lib/server/rewind/prompts";
import { previewRewind } from "./actions";

export const metadata: Metadata = { title: "Session" };

interface SessionPageProps {
  params: Promise<{ id: string }>;
  searchParams: Promise<SearchParams>;
}

export default async function SessionPage({ params, searchParams }: SessionPageProps): Promise<ReactNode> {
  const { role } = await requirePermission("read");
  const { id } = await params;
  const { until } = givenValues(Object.entries(await searchParams));
  const timeline = await timelineOf(id, until);
  if (!timeline) notFound();
  const { name, machine, startedAt, commands, earlier, later } = timeline;
  const agent = commands[0]?.agentName ?? "An agent";
  // A prompt's first command may be a subagent's, or on an earlier page.
  const prompts = (await promptsOf(id)).flatMap(({ id: start, text }): [string, PromptMark][] => {
    const first = commands.find((command) => command.id >= start)?.id;
    const rewind = first && can(role, "undo") && <RewindButton preview={previewRewind.bind(null, first)} />;
    return first ? [[first, { text, rewind }]] : [];
  });
  const pageUntil = (command: string): string => withQuery(`/sessions/${id}`, { until: command });
  return (
    <Page>
      <PageHeader
        title={<VisibleText oneLine>{name === null ? "Default session" : `Session ${name}`}</VisibleText>}
        description={
          <VisibleText oneLine>{`${agent} on ${machine}, since ${formatMoment(startedAt)} UTC.`}</VisibleText>
        }
      />
      {earlier && (
        <ButtonLink prefetch={false} href={pageUntil(earlier)} className="self-start">
          <ArrowUp />
          Earlier commands
        </ButtonLink>
      )}
      <SessionTimeline commands={commands} prompts={new Map(prompts)} />
      {later && (
        <ButtonLink prefetch={false} href={pageUntil(later)} className="self-start">
          <ArrowDown />
          Later commands
        </ButtonLink>
      )}
    </Page>
  );
}
