import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { VisibleText } from "@/components/ui/visible-text";
import { excerpt } from "@/lib/domain/common/excerpt";
import { formatDestination } from "@/lib/domain/network/connection";
import type { ReportView } from "@/lib/domain/review/command-view";
import { factsOf } from "@/lib/domain/review/reach";
import { EvidenceLink } from "./evidence/evidence-link";

export function LiveConnection({ connection }: { connection: NonNullable<ReportView["pending"]> }): ReactNode {
  const { via, port, access, method, url, reason, chain, destructive } = connection;
  const isListening = via === "listen";
  return (
    <>
      <p className="flex flex-wrap items-center gap-x-2 font-mono font-semibold text-base leading-5">
        <VisibleText oneLine>{isListening ? `localhost:${port}` : formatDestination(connection)}</VisibleText>
        <span className="flex gap-1 font-sans">
          {access && !isListening && (
            <Badge tone={access === "read" ? "neutral" : "warn"}>{access === "read" ? "Reads" : "Writes"}</Badge>
          )}
          {destructive && <Badge tone="danger">Destructive</Badge>}
        </span>
      </p>
      {isListening && (
        <p className="mt-1 text-xs">The job listens here. Its pages would open in browsers on the worker's machine.</p>
      )}
      {url && (
        <p className="mt-1 text-xs">
          <code>
            <VisibleText oneLine>{`${method ?? ""} ${excerpt(url, 500)}`}</VisibleText>
          </code>
        </p>
      )}
      {factsOf(connection).map((fact) => (
        <p key={fact} className="wrap-anywhere mt-1 text-xs">
          <VisibleText oneLine>{fact}</VisibleText>
        </p>
      ))}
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
