import { z } from "zod";
import { log } from "../../log";
import type { OidcSettings } from "../../settings";
import { type Claims, type Identity, identityOf } from "./identity";

const TIMEOUT_MS = 10_000;
const claimsSchema = z.record(z.string(), z.unknown());
const discoverySchema = z.object({
  userinfo_endpoint: z.string().optional(),
  scopes_supported: z.array(z.string()).default([]),
});

export function discoveryUrl({ issuer }: OidcSettings): string {
  return `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
}

async function readJson(url: string, headers?: Record<string, string>): Promise<Claims> {
  const response = await fetch(url, { headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return claimsSchema.parse(await response.json());
}

async function discover(oidc: OidcSettings): Promise<z.infer<typeof discoverySchema>> {
  return discoverySchema.parse(await readJson(discoveryUrl(oidc)));
}

/** Okta sends groups only for the scope `groups`, and Entra ID refuses a sign-in that asks for it. */
export async function groupScopes(oidc: OidcSettings): Promise<string[]> {
  return oidc.roleGroups ? (await discover(oidc)).scopes_supported.filter((scope) => scope === "groups") : [];
}

/** The ID token has been verified. Null if it is too thin, as Okta's is, and userinfo does not answer. */
export async function readIdentity(oidc: OidcSettings, idToken: string, accessToken: string): Promise<Identity | null> {
  const token = claimsSchema.parse(JSON.parse(Buffer.from(idToken.split(".")[1] ?? "", "base64url").toString()));
  const thin = identityOf(token, undefined, oidc.groupsClaim);
  const isEnough = thin.email !== undefined && (!oidc.roleGroups || thin.groups !== "unknown");
  // Entra ID's userinfo holds nothing that its token lacks.
  if (isEnough || ("tid" in token && "oid" in token)) return thin;
  try {
    const { userinfo_endpoint: url } = await discover(oidc);
    if (!url) return thin;
    return identityOf(token, await readJson(url, { authorization: `Bearer ${accessToken}` }), oidc.groupsClaim);
  } catch (err) {
    log.warn({ err }, "the sign-in provider's userinfo could not be read");
    return null;
  }
}
