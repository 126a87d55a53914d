"use server";

import type { ActionResult } from "@/lib/domain/common/action-result";
import { changeAs, textField } from "@/lib/server/http/server-action";
import { invite, revokeInvitation } from "@/lib/server/team/invitations";
import { changeRole, setDisabled } from "@/lib/server/team/people";
import { createTokenFor, revokeTokenAs } from "@/lib/server/team/tokens";

export async function invitePerson(form: FormData): Promise<ActionResult<string>> {
  return changeAs("manageTeam", async (viewer) => {
    const role = textField(form, "role");
    return (await invite(viewer, { email: textField(form, "email"), role })).url;
  });
}

export async function withdrawInvitation(id: string): Promise<ActionResult<void>> {
  return changeAs("manageTeam", (viewer) => revokeInvitation(viewer, id));
}

export async function saveRole(userId: string, form: FormData): Promise<ActionResult<void>> {
  return changeAs("manageTeam", (viewer) => changeRole(viewer, userId, textField(form, "role")));
}

export async function saveDisabled(userId: string, disabled: boolean): Promise<ActionResult<void>> {
  return changeAs("manageTeam", (viewer) => setDisabled(viewer, userId, disabled));
}

export async function createToken(form: FormData): Promise<ActionResult<string>> {
  return changeAs("ownTokens", (viewer) =>
    createTokenFor(viewer, { name: textField(form, "name"), role: textField(form, "role") }),
  );
}

export async function revokeToken(id: string): Promise<ActionResult<void>> {
  return changeAs("ownTokens", (viewer) => revokeTokenAs(viewer, id));
}
