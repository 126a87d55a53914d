import type { Metadata } from "next";
import type { ReactNode } from "react";
import { NewPassword } from "@/components/team/new-password";
import { ROLE_LOOK } from "@/components/team/roles";
import { ActionForm, SubmitButton } from "@/components/ui/action-form";
import { Card } from "@/components/ui/card";
import { Input } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { Page, PageHeader } from "@/components/ui/page";
import type { SearchParams } from "@/lib/domain/common/query";
import { can } from "@/lib/domain/roles";
import { signInErrorMessage } from "@/lib/server/auth/errors";
import { hasPassword, isProviderConnected } from "@/lib/server/auth/sign-in";
import { requirePermission, type Viewer } from "@/lib/server/auth/viewer";
import { settings } from "@/lib/server/settings";
import { givenName } from "@/lib/server/team/names";
import { PASSWORD_LENGTH } from "@/lib/server/team/person";
import { connectProvider, savePassword, saveProfile } from "./actions";

export const metadata: Metadata = { title: "Account" };

async function ProviderCard({ viewer, error }: { viewer: Viewer; error: unknown }): Promise<ReactNode> {
  const { oidc } = settings();
  if (!oidc) return null;
  const isConnected = await isProviderConnected(viewer);
  const state = viewer.followsGroups
    ? `You sign in with ${oidc.name}, and your groups there give your role.`
    : isConnected
      ? `You can sign in with ${oidc.name}.`
      : `Connect ${oidc.name} once, and you can sign in with it.`;
  return (
    <Card title="Single sign-on" description={state} className="max-w-xl">
      <ActionForm action={connectProvider}>
        {error !== undefined && (
          <Notice tone="danger" role="alert">
            {signInErrorMessage(error)}
          </Notice>
        )}
        <SubmitButton variant="secondary" className="self-start">
          Connect {isConnected ? "again" : oidc.name}
        </SubmitButton>
      </ActionForm>
    </Card>
  );
}

export default async function AccountPage({
  searchParams,
}: {
  searchParams: Promise<SearchParams>;
}): Promise<ReactNode> {
  const viewer = await requirePermission("read");
  const { name, email, role } = viewer;
  const changing = await hasPassword(viewer);
  const passwordUse = changing
    ? "Changing it signs you out everywhere else."
    : "You have none yet. With one, you can sign in without a link.";
  return (
    <Page>
      <PageHeader title="Account" description={`Your role is ${role}, which ${ROLE_LOOK[role].meaning}.`} />
      <Card title="Profile" description="Your name appears beside your decisions." className="max-w-xl">
        <ActionForm action={saveProfile} success="Your profile is saved.">
          <Input
            label="Name"
            name="name"
            autoComplete="name"
            defaultValue={givenName(viewer)}
            hint={name !== givenName(viewer) && "It could be taken for another's, so it is shown with your address."}
            required
          />
          <Input
            label="Email"
            name="email"
            type="email"
            autoComplete="username"
            defaultValue={email}
            readOnly={!can(role, "manageTeam")}
            hint="You sign in with it. Caper sends no mail."
            required
          />
          <SubmitButton className="self-start">Save profile</SubmitButton>
        </ActionForm>
      </Card>
      <ProviderCard viewer={viewer} error={(await searchParams).error} />
      {!viewer.followsGroups && (
        <Card title="Password" description={passwordUse} className="max-w-xl">
          <ActionForm action={savePassword} success="Your password is saved.">
            {changing && (
              <Input label="Current password" name="current" type="password" autoComplete="current-password" required />
            )}
            <NewPassword label="New password" minLength={PASSWORD_LENGTH.min} />
            <SubmitButton className="self-start">{changing ? "Change password" : "Set password"}</SubmitButton>
          </ActionForm>
        </Card>
      )}
    </Page>
  );
}
