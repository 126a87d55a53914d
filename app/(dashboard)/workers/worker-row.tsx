import type { ReactNode } from "react";
import { StackedCell, StackedRow } from "@/components/fleet/stacked-row";
import { NameCell } from "@/components/team/name-cell";
import { Badge } from "@/components/ui/badge";
import { ConfirmButton } from "@/components/ui/confirm-button";
import { plural } from "@/components/ui/format";
import { revealHidden } from "@/components/ui/hidden-characters";
import { RelativeTime } from "@/components/ui/relative-time";
import { VisibleText } from "@/components/ui/visible-text";
import type { WorkerSummary } from "@/lib/server/team/workers";
import { removeWorker, saveShared } from "./actions";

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

function RemoveButton({ worker: { id, machine, queued, running, held } }: { worker: WorkerSummary }): ReactNode {
  const open = queued + running + held;
  const ending = open > 0 ? ` It ends ${plural(open, "unfinished command")}, whose changes are discarded.` : "";
  return (
    <ConfirmButton
      size="sm"
      variant="ghost"
      title={`Remove ${revealHidden(machine)}?`}
      description={`The worker and its agent stop, and their commits can no longer be undone.${ending} Its history stays.`}
      confirm="Remove the worker"
      action={removeWorker.bind(null, id)}
    >
      Remove
    </ConfirmButton>
  );
}

function servedBy({ shared, owner, isHosted }: WorkerSummary): string {
  const callers = shared ? "Everyone" : (owner ?? "Admins and the server's tokens");
  return isHosted ? `Its own agent. By name: ${callers}` : callers;
}

export function WorkerRow({ worker, manages }: { worker: WorkerSummary; manages: boolean }): ReactNode {
  const { id, machine, runtime, version, tokenName, online, startedAt, lastSeenAt, isHosted } = worker;
  const counts = { Queued: worker.queued, Running: worker.running, Held: worker.held };
  return (
    <StackedRow>
      <NameCell name={machine} detail={`${runtime} runtime · version ${version} · ${tokenName} · id ${id}`}>
        {isHosted && <Badge>Hosted</Badge>}
      </NameCell>
      <StackedCell className="whitespace-nowrap">
        <Badge tone={online ? "ok" : "danger"}>{online ? "Online" : "Offline"}</Badge>
        <span className="ml-2 text-muted text-xs">
          {online ? "started" : "last seen"} <RelativeTime date={online ? startedAt : lastSeenAt} />
        </span>
      </StackedCell>
      <StackedCell label="Serves">
        <VisibleText oneLine>{servedBy(worker)}</VisibleText>
      </StackedCell>
      {Object.entries(counts).map(([label, count]) => (
        <StackedCell key={label} label={label} isShort className="tabular-nums md:text-right">
          {count}
        </StackedCell>
      ))}
      {manages && (
        <StackedCell isShort className="whitespace-nowrap text-right max-md:ml-auto">
          <ShareButton worker={worker} />
          {isHosted && <RemoveButton worker={worker} />}
        </StackedCell>
      )}
    </StackedRow>
  );
}
