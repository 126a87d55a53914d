import type { Metadata } from "next";
import type { ReactNode } from "react";
import { NewPassword } from "@/components/team/new-password";
import { ROLE_LOOK } from "@/components/team/roles";
import { ActionForm, SubmitButton } from "@/components/ui/action-form";
import { Card } from "@/components/ui/card";
import { Input } from "@/components/ui/field";
import { Page, PageHeader } from "@/components/ui/page";
import { can } from "@/lib/domain/roles";
import { hasPassword } from "@/lib/server/auth/sign-in";
import { requirePermission } from "@/lib/server/auth/viewer";
import { PASSWORD_LENGTH } from "@/lib/server/team/person";
import { savePassword, saveProfile } from "./actions";

export const metadata: Metadata = { title: "Account" };

export default async function AccountPage(): Promise<ReactNode> {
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
          <Input label="Name" name="name" autoComplete="name" defaultValue={name} required />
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
      <Card title="Password" description={passwordUse} className="max-w-xl">
        <ActionForm action={savePassword} success="Your password is saved.">
          {changing && (
            <Input label="Current password" name="current" type="password" autoComplete="current-password" required />
          )}
          <NewPassword label="New password" minLength={PASSWORD_LENGTH.min} />
          <SubmitButton className="self-start">{changing ? "Change password" : "Set password"}</SubmitButton>
        </ActionForm>
      </Card>
    </Page>
  );
}
