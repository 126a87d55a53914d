import type { ReactNode } from "react";
import { VisibleText } from "@/components/ui/visible-text";
import { excerpt } from "@/lib/domain/common/excerpt";
import { formatDestination } from "@/lib/domain/network/connection";
import type { ReportView } from "@/lib/domain/review/command-view";
import { EvidenceLink } from "./evidence/evidence-link";

export function LiveConnection({ connection }: { connection: NonNullable<ReportView["pending"]> }): ReactNode {
  const { method, url, reason, chain } = connection;
  return (
    <>
      <p className="font-mono font-semibold text-base leading-5">
        <VisibleText oneLine>{formatDestination(connection)}</VisibleText>
      </p>
      <p className="mt-1 text-xs">
        {url ? (
          <code>
            <VisibleText oneLine>{`${method ?? ""} ${excerpt(url, 500)}`}</VisibleText>
          </code>
        ) : (
          <span className="text-muted">A tunnel: Caper cannot see what would be sent through it.</span>
        )}
      </p>
      {reason && (
        <p className="mt-1">
          <VisibleText oneLine>{reason}</VisibleText>
        </p>
      )}
      <ol aria-label="Process chain" className="flex flex-wrap gap-x-1.5 text-muted leading-6">
        {chain.map((link) => (
          <li key={link.id} className="flex min-w-0 gap-1.5 not-first:before:content-['→']">
            <EvidenceLink {...link} quiet />
          </li>
        ))}
      </ol>
    </>
  );
}
