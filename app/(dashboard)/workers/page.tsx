import { Server } from "lucide-react";
import type { Metadata } from "next";
import type { ReactNode } from "react";
import { AutoRefresh } from "@/components/shell/auto-refresh";
import { ActionsHeading } from "@/components/team/name-cell";
import { ButtonLink } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { formatCount, plural } from "@/components/ui/format";
import { Table, Th } from "@/components/ui/table";
import { can } from "@/lib/domain/roles";
import { requirePermission } from "@/lib/server/auth/viewer";
import { listWorkers } from "@/lib/server/team/workers";
import { WorkerRow } from "./worker-row";

export const metadata: Metadata = { title: "Workers" };

export default async function WorkersPage(): Promise<ReactNode> {
  const manages = can((await requirePermission("read")).role, "manageTeam");
  const workers = await listWorkers();
  const online = workers.filter((worker) => worker.online).length;
  return (
    <>
      <AutoRefresh />
      {workers.length === 0 ? (
        <Card flush>
          <EmptyState
            icon={Server}
            title="No worker has connected"
            action={<ButtonLink href="/team">Create a worker token</ButtonLink>}
          >
            Nothing can run without one. Start <code>caper worker</code> with a worker token, on the machine that has
            the workspace.
          </EmptyState>
        </Card>
      ) : (
        <Card title={`${formatCount(online)} of ${plural(workers.length, "worker")} online`} flush>
          <Table label="Workers">
            <thead className="max-md:hidden">
              <tr>
                <Th>Machine</Th>
                <Th>Health</Th>
                <Th>Serves</Th>
                <Th className="text-right">Queued</Th>
                <Th className="text-right">Running</Th>
                <Th className="text-right">Held</Th>
                {manages && <ActionsHeading />}
              </tr>
            </thead>
            <tbody>
              {workers.map((worker) => (
                <WorkerRow key={worker.id} worker={worker} manages={manages} />
              ))}
            </tbody>
          </Table>
        </Card>
      )}
    </>
  );
}
