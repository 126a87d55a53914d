import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Standalone } from "@/components/shell/standalone";
import { NewPassword } from "@/components/team/new-password";
import { ROLE_LOOK } from "@/components/team/roles";
import { ActionForm, SubmitButton } from "@/components/ui/action-form";
import { ButtonLink } from "@/components/ui/button";
import { Input } from "@/components/ui/field";
import { findInvitation } from "@/lib/server/team/invitations";
import { PASSWORD_LENGTH } from "@/lib/server/team/person";
import { join } from "../../actions";
import { ProviderForm } from "../../provider-form";

export const metadata: Metadata = { title: "Join the team" };

export default async function InvitationPage({ params }: { params: Promise<{ secret: string }> }): Promise<ReactNode> {
  const { secret } = await params;
  const invitation = await findInvitation(secret);
  if (!invitation) {
    return (
      <Standalone
        title="This invitation is not valid"
        description="It was used, revoked or has expired. Ask an admin for a new one."
      >
        <ButtonLink href="/sign-in" size="lg">
          Go to sign-in
        </ButtonLink>
      </Standalone>
    );
  }
  const { email, role } = invitation;
  return (
    <Standalone
      title="Join the team"
      description={`You are invited with the role ${role}, which ${ROLE_LOOK[role].meaning}.`}
    >
      <ProviderForm next="/" invitation={secret} />
      <ActionForm action={join}>
        <input type="hidden" name="secret" value={secret} />
        <Input label="Email" type="email" autoComplete="username" value={email} readOnly />
        <Input label="Name" name="name" autoComplete="name" required />
        <NewPassword label="Password" minLength={PASSWORD_LENGTH.min} />
        <SubmitButton size="lg" className="order-last">
          Join
        </SubmitButton>
      </ActionForm>
    </Standalone>
  );
}
