import type { Metadata } from "next";
import type { ReactNode } from "react";
import { StackedRow } from "@/components/fleet/stacked-row";
import { AutoRefresh } from "@/components/shell/auto-refresh";
import { NameCell } from "@/components/team/name-cell";
import { Card } from "@/components/ui/card";
import { formatCount, plural } from "@/components/ui/format";
import { Table, Th } from "@/components/ui/table";
import { can } from "@/lib/domain/roles";
import { requirePermission } from "@/lib/server/auth/viewer";
import { hasLoss, readCoverage } from "@/lib/server/fleet/coverage-view";
import { LastCommand, MachineRow } from "./machine-row";

export const metadata: Metadata = { title: "Coverage" };

export default async function CoveragePage(): Promise<ReactNode> {
  const manages = can((await requirePermission("read")).role, "manageTeam");
  const { machines, unwatched } = await readCoverage();
  const losses = machines.filter(hasLoss).length;
  const all = plural(machines.length, "machine");
  return (
    <>
      <AutoRefresh />
      <Card
        title={losses > 0 ? `A hook is missing on ${formatCount(losses)} of ${all}` : `Agents on ${all}`}
        description="Each worker looks at its machine's agents once a minute. An offline machine shows what it last saw."
        flush
      >
        <Table label="Coverage">
          <thead className="max-md:hidden">
            <tr>
              <Th>Person and machine</Th>
              <Th className="w-2/5">Agents</Th>
              <Th>Version</Th>
              <Th>Last command</Th>
              <Th>Worker</Th>
            </tr>
          </thead>
          <tbody>
            {machines.map((row) => (
              <MachineRow key={row.id} row={row} manages={manages} />
            ))}
          </tbody>
        </Table>
      </Card>
      {unwatched.length > 0 && (
        <Card title="People without a worker" description="Nothing reports whether their agents are hooked." flush>
          <Table label="People without a worker">
            <thead className="max-md:hidden">
              <tr>
                <Th>Person</Th>
                <Th>Last command</Th>
              </tr>
            </thead>
            <tbody>
              {unwatched.map(({ id, name, email, lastCommandAt }) => (
                <StackedRow key={id}>
                  <NameCell name={name} detail={email} />
                  <LastCommand at={lastCommandAt} />
                </StackedRow>
              ))}
            </tbody>
          </Table>
        </Card>
      )}
    </>
  );
}
