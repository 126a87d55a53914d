import { createHash, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onCleanUp } from "@/tests/support/cleanup";

type Claims = Record<string, unknown>;

export interface OidcProvider {
  env: Record<string, string>;
  /** What the provider does once a person has signed in there: returns the address that it sends the browser to. */
  authorize(authorizationUrl: string, claims: Claims, userinfo?: Claims): string;
}

const encode = (value: object): string => Buffer.from(JSON.stringify(value)).toString("base64url");

/** An OpenID Connect provider on loopback, with discovery, PKCE, signed ID tokens and userinfo. */
export async function startOidcProvider(host = "127.0.0.1"): Promise<OidcProvider> {
  const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const grants = new Map<string, { challenge: string | null; claims: object; userinfo?: Claims }>();

  function redeem(form: URLSearchParams): object | undefined {
    const grant = grants.get(form.get("code") ?? "");
    const proof = createHash("sha256")
      .update(form.get("code_verifier") ?? "")
      .digest("base64url");
    if (grant?.challenge !== proof) return undefined;
    const iat = Math.floor(Date.now() / 1000);
    const signed = `${encode({ alg: "RS256", kid: "1" })}.${encode({ iss: issuer, aud: "caper", iat, exp: iat + 600, ...grant.claims })}`;
    const signature = sign("sha256", Buffer.from(signed), privateKey).toString("base64url");
    return { token_type: "Bearer", access_token: form.get("code"), id_token: `${signed}.${signature}` };
  }

  const server = createServer(async (request, response) => {
    const answers: Record<string, object | undefined> = {
      "/.well-known/openid-configuration": {
        issuer,
        authorization_endpoint: `${issuer}/authorize`,
        token_endpoint: `${issuer}/token`,
        jwks_uri: `${issuer}/keys`,
        userinfo_endpoint: `${issuer}/userinfo`,
        scopes_supported: ["openid", "email", "profile", "groups"],
        id_token_signing_alg_values_supported: ["RS256"],
      },
      "/keys": { keys: [{ ...publicKey.export({ format: "jwk" }), kid: "1", alg: "RS256" }] },
      "/userinfo": grants.get(request.headers.authorization?.replace("Bearer ", "") ?? "")?.userinfo,
      "/token": redeem(new URLSearchParams(await text(request))),
    };
    const answer = answers[request.url ?? ""];
    response.writeHead(answer ? 200 : 400, { "content-type": "application/json" });
    response.end(JSON.stringify(answer ?? { error: "invalid_grant" }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => server.close().closeAllConnections());
  const issuer: string = `http://${host}:${(server.address() as AddressInfo).port}`;

  return {
    env: { CAPER_OIDC_ISSUER: issuer, CAPER_OIDC_CLIENT_ID: "caper", CAPER_OIDC_CLIENT_SECRET: "client-secret" },
    authorize(authorizationUrl, claims, { groups, ...profile } = {}) {
      const asked = new URL(authorizationUrl).searchParams;
      const code = randomUUID();
      // As Okta does, it names groups only to a client that asked for them.
      const scoped = asked.get("scope")?.split(" ").includes("groups") ? { groups } : {};
      grants.set(code, {
        challenge: asked.get("code_challenge"),
        claims: { nonce: asked.get("nonce"), ...claims },
        userinfo: profile.isDown ? undefined : { sub: claims.sub, ...profile, ...scoped },
      });
      return `${asked.get("redirect_uri")}?${new URLSearchParams({ code, state: asked.get("state") ?? "" })}`;
    },
  };
}

/** A v2.0 ID token of Entra ID. It has no `email_verified`, and `xms_edov` only if the app's registration asks. */
export function entraToken(email: string, more: Claims = {}): Claims {
  const [oid, tid] = [randomUUID(), "2f1d5c0e-7a41-4b6e-9c53-0d8e6f4a1b27"];
  const sub = createHash("sha256").update(oid).digest("base64url");
  return { ver: "2.0", sub, oid, tid, name: `Entra ${oid}`, email, preferred_username: email, ...more };
}

/** Okta's thin ID token, and what its userinfo adds. */
export function oktaAnswers(email: string, more: Claims = {}): [token: Claims, userinfo: Claims] {
  const common = { sub: `00u-${email}`, name: `Okta ${email}`, email, preferred_username: email };
  return [
    { ...common, ver: 1, amr: ["pwd"], idp: "00o1", jti: `ID.${randomUUID()}` },
    { ...common, email_verified: true, locale: "en_US", ...more },
  ];
}
