import type { ReactNode } from "react";
import { StackedCell, StackedRow } from "@/components/fleet/stacked-row";
import { NameCell } from "@/components/team/name-cell";
import { Badge } from "@/components/ui/badge";
import { ConfirmButton } from "@/components/ui/confirm-button";
import { plural } from "@/components/ui/format";
import { revealHidden } from "@/components/ui/hidden-characters";
import { RelativeTime } from "@/components/ui/relative-time";
import { VisibleText } from "@/components/ui/visible-text";
import { describePlaces, EVERYWHERE } from "@/lib/domain/fleet/coverage";
import type { MachineCoverage } from "@/lib/server/fleet/coverage-view";
import { dismissMissingHook } from "../actions";

type Agent = MachineCoverage["agents"][number];

function HookBadge({ agent: { hooked, missing } }: { agent: Agent }): ReactNode {
  if (missing.length > 0) return <Badge tone="danger">Hook missing</Badge>;
  if (hooked.includes(EVERYWHERE)) return <Badge tone="ok">Hooked</Badge>;
  return (
    <Badge tone="warn">{hooked.length > 0 ? `Hooked in ${plural(hooked.length, "project")}` : "Not hooked"}</Badge>
  );
}

function AgentLine({ agent, manages }: { agent: Agent; manages: boolean }): ReactNode {
  const { workerId, name, title, missing, missingSince } = agent;
  return (
    <li className="flex flex-wrap items-center gap-x-2">
      <span className="min-w-24">
        <VisibleText oneLine>{title}</VisibleText>
      </span>
      <HookBadge agent={agent} />
      {missingSince && manages && (
        <ConfirmButton
          size="sm"
          variant="ghost"
          title={`Dismiss the missing hook for ${revealHidden(title)}?`}
          description="Do this when the agent is no longer used there. The audit history keeps the loss."
          confirm="Dismiss it"
          action={dismissMissingHook.bind(null, workerId, name)}
        >
          Dismiss
        </ConfirmButton>
      )}
      {missingSince && (
        <span className="wrap-anywhere w-full text-muted text-xs">
          Went missing <RelativeTime date={missingSince} /> from{" "}
          <VisibleText oneLine>{describePlaces(missing)}</VisibleText>
        </span>
      )}
    </li>
  );
}

export function LastCommand({ at }: { at: Date | null }): ReactNode {
  return <StackedCell label="Last command">{at ? <RelativeTime date={at} /> : "Never"}</StackedCell>;
}

export function MachineRow({ row, manages }: { row: MachineCoverage; manages: boolean }): ReactNode {
  const { machine, person, isHosted, agents, version, online, lastSeenAt, lastCommandAt, coverageAt } = row;
  return (
    <StackedRow>
      <NameCell name={person ?? "No owner"} detail={machine}>
        {isHosted && <Badge>Hosted</Badge>}
      </NameCell>
      <StackedCell>
        {agents.length > 0 ? (
          <ul className="flex flex-col gap-1">
            {agents.map((agent) => (
              <AgentLine key={agent.name} agent={agent} manages={manages} />
            ))}
          </ul>
        ) : (
          <span className="text-muted">{coverageAt ? "No coding agent found" : "Not reported yet"}</span>
        )}
      </StackedCell>
      <StackedCell label="Version">
        <VisibleText oneLine>{version}</VisibleText>
      </StackedCell>
      <LastCommand at={lastCommandAt} />
      <StackedCell label="Worker" className="whitespace-nowrap">
        {online ? (
          "Online"
        ) : (
          <span className="text-warn">
            Last seen <RelativeTime date={lastSeenAt} />
          </span>
        )}
      </StackedCell>
    </StackedRow>
  );
}
