import type { Metadata } from "next";
import type { ReactNode } from "react";
import { FloorsForm } from "@/components/fleet/floors-form";
import { Card } from "@/components/ui/card";
import { RelativeTime } from "@/components/ui/relative-time";
import { VisibleText } from "@/components/ui/visible-text";
import { can } from "@/lib/domain/roles";
import { requirePermission } from "@/lib/server/auth/viewer";
import { readFloors } from "@/lib/server/fleet/floors";
import { saveFloors } from "../actions";

export const metadata: Metadata = { title: "Floors" };

export default async function FloorsPage(): Promise<ReactNode> {
  const manages = can((await requirePermission("read")).role, "manageTeam");
  const { floors, version, author = "", createdAt } = await readFloors();
  const description = (
    <>
      A machine's <code>worker.json</code> can be stricter than these, and never looser.{" "}
      {createdAt ? (
        <>
          Saved by <VisibleText oneLine>{author}</VisibleText>, <RelativeTime date={createdAt} />.
        </>
      ) : (
        "None are set."
      )}
      {!manages && " Only an admin can change them."}
    </>
  );
  return (
    <Card title="Floors for every worker" description={description}>
      <FloorsForm floors={floors} version={version} save={manages ? saveFloors : undefined} />
    </Card>
  );
}
