import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import { VisibleText } from "@/components/ui/visible-text";
import { can, type Role, tokenRolesFor } from "@/lib/domain/roles";

export const WORKERS_STOP = "Their workers stop, and can no longer commit their holds or undo their commits.";

/** A person's valid tokens and open invitations. */
export interface Holdings {
  tokens: { id: string; name: string; role: Role }[];
  invitations: { id: string; email: string }[];
}

export function lostAs(role: Role, { tokens, invitations }: Holdings): Holdings {
  return {
    tokens: tokens.filter((token) => !tokenRolesFor(role).includes(token.role)),
    invitations: can(role, "manageTeam") ? [] : invitations,
  };
}

export function LossList({ lost: { tokens, invitations } }: { lost: Holdings }): ReactNode {
  if (tokens.length + invitations.length === 0) return null;
  return (
    <Notice tone="warn" title="This revokes, for good:">
      <ul className="list-disc pl-4">
        {tokens.map(({ id, name, role }) => (
          <li key={id}>
            The {role} token “<VisibleText oneLine>{name}</VisibleText>”
          </li>
        ))}
        {invitations.map(({ id, email }) => (
          <li key={id}>The invitation to {email}</li>
        ))}
      </ul>
      {tokens.some(({ role }) => role === "worker") && <p className="mt-1">{WORKERS_STOP}</p>}
    </Notice>
  );
}
