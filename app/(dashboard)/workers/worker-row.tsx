import type { ReactNode } from "react";
import { NameCell } from "@/components/team/name-cell";
import { Badge } from "@/components/ui/badge";
import { ConfirmButton } from "@/components/ui/confirm-button";
import { revealHidden } from "@/components/ui/hidden-characters";
import { RelativeTime } from "@/components/ui/relative-time";
import { Td, Tr } from "@/components/ui/table";
import { VisibleText } from "@/components/ui/visible-text";
import type { WorkerSummary } from "@/lib/server/team/workers";
import { saveShared } from "./actions";

function ShareButton({ worker: { id, machine, shared } }: { worker: WorkerSummary }): ReactNode {
  const verb = shared ? "Stop sharing" : "Share";
  const effect = shared
    ? "It takes new commands only from its owner's tokens."
    : "Everyone who may submit can then run commands in the workspaces on that machine.";
  return (
    <ConfirmButton
      size="sm"
      variant="ghost"
      title={`${verb} ${revealHidden(machine)}?`}
      description={effect}
      confirm={`${verb} the worker`}
      action={saveShared.bind(null, id, !shared)}
    >
      {verb}
    </ConfirmButton>
  );
}

export function WorkerRow({ worker, manages }: { worker: WorkerSummary; manages: boolean }): ReactNode {
  const { machine, runtime, version, tokenName, online, startedAt, lastSeenAt, shared, owner } = worker;
  return (
    <Tr>
      <NameCell name={machine} detail={`${runtime} runtime · version ${version} · ${tokenName}`} />
      <Td className="whitespace-nowrap">
        <Badge tone={online ? "ok" : "danger"}>{online ? "Online" : "Offline"}</Badge>
        <span className="ml-2 text-muted text-xs">
          {online ? "started" : "last seen"} <RelativeTime date={online ? startedAt : lastSeenAt} />
        </span>
      </Td>
      <Td className="whitespace-nowrap">
        <VisibleText oneLine>{shared ? "Everyone" : (owner ?? "Admins and the server's tokens")}</VisibleText>
      </Td>
      <Td className="text-right tabular-nums">{worker.queued}</Td>
      <Td className="text-right tabular-nums">{worker.running}</Td>
      <Td className="text-right tabular-nums">{worker.held}</Td>
      {manages && (
        <Td className="text-right">
          <ShareButton worker={worker} />
        </Td>
      )}
    </Tr>
  );
}
