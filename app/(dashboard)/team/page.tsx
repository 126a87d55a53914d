import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Page, PageHeader } from "@/components/ui/page";
import { can } from "@/lib/domain/roles";
import { requirePermission } from "@/lib/server/auth/viewer";
import { listInvitations } from "@/lib/server/team/invitations";
import { listPeople } from "@/lib/server/team/people";
import { listTokens } from "@/lib/server/team/tokens";
import { People } from "./people";
import { Tokens } from "./tokens";

export const metadata: Metadata = { title: "Team" };

export default async function TeamPage(): Promise<ReactNode> {
  const viewer = await requirePermission("read");
  const manages = can(viewer.role, "manageTeam");
  const [people, invitations, tokens] = await Promise.all([
    listPeople(),
    manages ? listInvitations() : [],
    listTokens(viewer),
  ]);
  return (
    <Page>
      <PageHeader title="Team" description="Who can sign in, and the tokens that agents and workers hold." />
      <People people={people} invitations={invitations} tokens={tokens} viewerId={viewer.userId} manages={manages} />
      <Tokens tokens={tokens} role={viewer.role} />
    </Page>
  );
}
