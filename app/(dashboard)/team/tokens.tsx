import { KeyRound } from "lucide-react";
import type { ReactNode } from "react";
import { ReplaceButton } from "@/components/fleet/replace-button";
import { TOKEN_ADVICE } from "@/components/fleet/token-advice";
import { ActionsHeading, NameCell } from "@/components/team/name-cell";
import { ROLE_LOOK } from "@/components/team/roles";
import { SecretDialog } from "@/components/team/secret-dialog";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { ConfirmButton } from "@/components/ui/confirm-button";
import { EmptyState } from "@/components/ui/empty-state";
import { Input } from "@/components/ui/field";
import { revealHidden } from "@/components/ui/hidden-characters";
import { RelativeTime } from "@/components/ui/relative-time";
import { Table, Td, Th, Tr } from "@/components/ui/table";
import { describeStakes, type Stakes } from "@/lib/domain/fleet/revocation";
import { can, type Role, tokenRolesFor } from "@/lib/domain/roles";
import { requirePermission } from "@/lib/server/auth/viewer";
import { readStakes } from "@/lib/server/fleet/stakes";
import { mayReplace, type TokenSummary } from "@/lib/server/team/tokens";
import { replaceSecret } from "../workers/token-actions";
import { createToken, revokeToken } from "./actions";

function TokenRow({
  token: { id, name, prefix, owner, role, lastUsedAt, revokedAt },
  stakes,
  isReplaceable,
}: {
  token: TokenSummary;
  stakes: Stakes | undefined;
  isReplaceable: boolean;
}): ReactNode {
  const effect = stakes
    ? revealHidden(describeStakes(stakes))
    : "Whatever holds this token is refused from its next request on.";
  return (
    <Tr>
      <NameCell name={name} detail={`${prefix}… · ${owner?.name ?? "made on the server"}`}>
        {revokedAt && <Badge tone="danger">Revoked</Badge>}
      </NameCell>
      <Td>{ROLE_LOOK[role].label}</Td>
      <Td className="text-muted max-sm:hidden">{lastUsedAt ? <RelativeTime date={lastUsedAt} /> : "Never"}</Td>
      <Td className="text-right">
        {!revokedAt && isReplaceable && (
          <ReplaceButton name={revealHidden(name)} advice={TOKEN_ADVICE[role]} replace={replaceSecret.bind(null, id)} />
        )}
        {!revokedAt && (
          <ConfirmButton
            size="sm"
            variant="ghost"
            title={`Revoke ${revealHidden(name)}?`}
            description={`${effect} A revocation cannot be reversed.`}
            confirm="Revoke the token"
            action={revokeToken.bind(null, id)}
          >
            Revoke
          </ConfirmButton>
        )}
      </Td>
    </Tr>
  );
}

export async function Tokens({ tokens, role }: { tokens: TokenSummary[]; role: Role }): Promise<ReactNode> {
  const [viewer, stakes] = await Promise.all([requirePermission("ownTokens"), readStakes()]);
  const create = (
    <SecretDialog
      title="New token"
      confirm="Create the token"
      roles={tokenRolesFor(role)}
      usualRole="agent"
      create={createToken}
      secretLabel="Token"
      adviceByRole={TOKEN_ADVICE}
    >
      <Input
        label="Name"
        name="name"
        autoComplete="off"
        hint="The history names it, so say where it is used."
        required
      />
    </SecretDialog>
  );
  return (
    <Card title={can(role, "manageTeam") ? "Tokens" : "Your tokens"} actions={create} flush>
      {tokens.length === 0 ? (
        <EmptyState icon={KeyRound} title="You have no tokens">
          Each agent, worker or script gets one of its own, which can be revoked alone.
        </EmptyState>
      ) : (
        <Table label="Tokens">
          <thead>
            <tr>
              <Th className="sm:w-2/5">Name</Th>
              <Th className="sm:w-1/6">Role</Th>
              <Th className="max-sm:hidden">Last used</Th>
              <ActionsHeading />
            </tr>
          </thead>
          <tbody>
            {tokens.map((token) => (
              <TokenRow
                key={token.id}
                token={token}
                stakes={stakes.get(token.id)}
                isReplaceable={mayReplace(viewer, token)}
              />
            ))}
          </tbody>
        </Table>
      )}
    </Card>
  );
}
