import type { ReactNode } from "react";
import { type Holdings, WORKERS_STOP } from "@/components/team/losses";
import { ActionsHeading, NameCell } from "@/components/team/name-cell";
import { RoleDialog } from "@/components/team/role-dialog";
import { ROLE_LOOK } from "@/components/team/roles";
import { SecretDialog } from "@/components/team/secret-dialog";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { ConfirmButton } from "@/components/ui/confirm-button";
import { Input } from "@/components/ui/field";
import { RelativeTime } from "@/components/ui/relative-time";
import { Table, Td, Th, Tr } from "@/components/ui/table";
import { PERSON_ROLES } from "@/lib/domain/roles";
import type { User } from "@/lib/generated/prisma/client";
import type { OpenInvitation } from "@/lib/server/team/invitations";
import { givenName } from "@/lib/server/team/names";
import { followsGroups } from "@/lib/server/team/person";
import type { TokenSummary } from "@/lib/server/team/tokens";
import { invitePerson, saveDisabled, saveRole, withdrawInvitation } from "./actions";

function PersonActions({ person, holdings }: { person: User; holdings: Holdings }): ReactNode {
  const { id, email, role, disabledAt } = person;
  const verb = disabledAt ? "Enable" : "Disable";
  const workers = holdings.tokens.some((token) => token.role === "worker") ? ` ${WORKERS_STOP}` : "";
  const effect = disabledAt
    ? "They can sign in again. Their earlier tokens and invitations stay revoked."
    : `They are signed out, and their tokens (${holdings.tokens.length}) and open invitations (${holdings.invitations.length}) are revoked for good.${workers} The history keeps their name.`;
  return (
    <>
      {!disabledAt && (
        <RoleDialog
          email={email}
          current={role}
          holdings={holdings}
          followsGroups={followsGroups(person)}
          save={saveRole.bind(null, id)}
        />
      )}
      <ConfirmButton
        size="sm"
        variant="ghost"
        title={`${verb} ${email}?`}
        description={effect}
        confirm={`${verb} the account`}
        action={saveDisabled.bind(null, id, !disabledAt)}
      >
        {verb}
      </ConfirmButton>
    </>
  );
}

function InvitationRow({
  invitation: { id, email, role, invitedBy, expiresAt },
  inviter,
}: {
  invitation: OpenInvitation;
  inviter: User | undefined;
}): ReactNode {
  return (
    <Tr>
      <NameCell name={email} detail={`Invited by ${inviter?.name ?? invitedBy}`}>
        <Badge tone="accent">Invited</Badge>
      </NameCell>
      <Td>{ROLE_LOOK[role].label}</Td>
      <Td className="whitespace-nowrap text-muted max-sm:hidden">
        Expires <RelativeTime date={expiresAt} />
      </Td>
      <Td className="text-right">
        <ConfirmButton
          size="sm"
          variant="ghost"
          title={`Revoke the invitation to ${email}?`}
          description="Its link stops working."
          confirm="Revoke the invitation"
          action={withdrawInvitation.bind(null, id)}
        >
          Revoke
        </ConfirmButton>
      </Td>
    </Tr>
  );
}

interface PeopleProps {
  people: User[];
  invitations: OpenInvitation[];
  tokens: TokenSummary[];
  viewerId: string;
  manages: boolean;
}

export function People({ people, invitations, tokens, viewerId, manages }: PeopleProps): ReactNode {
  const holdingsOf = (person: User): Holdings => ({
    tokens: tokens
      .filter(({ ownerId, revokedAt }) => ownerId === person.id && !revokedAt)
      .map(({ id, name, role }) => ({ id, name, role })),
    invitations: invitations.filter(({ inviterId }) => inviterId === person.id).map(({ id, email }) => ({ id, email })),
  });
  const invite = (
    <SecretDialog
      title="Invite someone"
      confirm="Create the invitation"
      roles={PERSON_ROLES}
      usualRole="reviewer"
      create={invitePerson}
      secretLabel="Invitation link"
      advice="Caper sends no mail, so pass the link on yourself. It works once."
    >
      <Input label="Email" name="email" type="email" autoComplete="off" required />
    </SecretDialog>
  );
  return (
    <Card title="People" actions={manages && invite} flush>
      <Table label="People">
        <thead>
          <tr>
            <Th className="sm:w-2/5">Name</Th>
            <Th className="sm:w-1/6">Role</Th>
            <Th className="max-sm:hidden">Joined</Th>
            {manages && <ActionsHeading />}
          </tr>
        </thead>
        <tbody>
          {people.map((person) => (
            <Tr key={person.id}>
              <NameCell name={givenName(person)} detail={person.email}>
                {person.id === viewerId && <Badge>You</Badge>}
                {person.disabledAt && <Badge tone="danger">Disabled</Badge>}
              </NameCell>
              <Td>
                {ROLE_LOOK[person.role].label}
                {followsGroups(person) && <span className="block text-muted text-xs">by group</span>}
              </Td>
              <Td className="text-muted max-sm:hidden">
                <RelativeTime date={person.createdAt} />
              </Td>
              {manages && (
                <Td className="text-right">
                  <PersonActions person={person} holdings={holdingsOf(person)} />
                </Td>
              )}
            </Tr>
          ))}
          {invitations.map((invitation) => (
            <InvitationRow
              key={invitation.id}
              invitation={invitation}
              inviter={people.find(({ id }) => id === invitation.inviterId)}
            />
          ))}
        </tbody>
      </Table>
    </Card>
  );
}
