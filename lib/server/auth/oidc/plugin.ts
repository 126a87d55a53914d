import { APIError, addOAuthServerContext, getOAuthState } from "better-auth/api";
import { type GenericOAuthConfig, genericOAuth } from "better-auth/plugins/generic-oauth";
import { log } from "../../log";
import { type OidcSettings, settings } from "../../settings";
import { findInvitation } from "../../team/invitations";
import type { SignInError } from "../errors";
import { admit, OIDC_PROVIDER, type Proof } from "./admit";
import { discoveryUrl, groupScopes, readIdentity } from "./provider";

/** Holds the secret of the invitation on whose page the sign-in began. */
export const INVITATION_HEADER = "x-caper-invitation";
/** Asks to connect the provider to the account that is signed in. */
export const CONNECT_HEADER = "x-caper-connect";

/** Keeps the proof until the provider sends the browser back. Returns the scopes to add. */
export async function beginSignIn(
  headers: Headers | undefined,
  ownSession: () => Promise<string | undefined>,
): Promise<string[]> {
  const { oidc } = settings();
  if (!oidc) return [];
  const secret = headers?.get(INVITATION_HEADER);
  const proof: Proof = {
    invitationId: secret ? (await findInvitation(secret))?.id : undefined,
    browserSessionId: headers?.has(CONNECT_HEADER) ? ((await ownSession()) ?? "") : undefined,
  };
  await addOAuthServerContext({ proof });
  return groupScopes(oidc).catch((err: unknown) => {
    log.warn({ err }, "the sign-in provider cannot be reached");
    throw new APIError("SERVICE_UNAVAILABLE");
  });
}

function refusal(error: SignInError, { browserSessionId }: Proof): APIError {
  const isSignedIn = browserSessionId && (error === "connected_elsewhere" || error === "provider_silent");
  return new APIError("FOUND", undefined, { location: `${isSignedIn ? "/account" : "/sign-in"}?error=${error}` });
}

function configFor(oidc: OidcSettings): GenericOAuthConfig {
  return {
    providerId: OIDC_PROVIDER,
    discoveryUrl: discoveryUrl(oidc),
    clientId: oidc.clientId,
    clientSecret: oidc.clientSecret,
    scopes: ["openid", "email", "profile"],
    requireIdTokenVerification: true,
    disableProviderLogout: true,
    disableSignUp: true,
    // better-auth has verified the ID token by now. Afterwards it only finds the account that `admit` connected.
    async getUserInfo({ idToken, accessToken }) {
      if (!idToken || !accessToken) return null;
      const proof: Proof = Object((await getOAuthState())?.serverContext?.proof);
      const identity = await readIdentity(oidc, idToken, accessToken);
      if (!identity) throw refusal("provider_silent", proof);
      const person = await admit(oidc, identity, proof);
      if (typeof person === "string") throw refusal(person, proof);
      return {
        id: identity.subject,
        sub: identity.subject,
        name: person.name,
        email: person.email,
        emailVerified: true,
      };
    },
  };
}

export function oidcPlugin(): ReturnType<typeof genericOAuth<string>> {
  const { oidc } = settings();
  return genericOAuth({ config: oidc ? [configFor(oidc)] : [] });
}
