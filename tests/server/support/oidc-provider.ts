import { createHash, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onCleanUp } from "@/tests/support/cleanup";

export interface OidcProvider {
  env: Record<string, string>;
  /** What the provider does once a person has signed in there: returns the address that it sends the browser to. */
  authorize(authorizationUrl: string, claims: Record<string, unknown>): string;
}

const encode = (value: object): string => Buffer.from(JSON.stringify(value)).toString("base64url");

/** An OpenID Connect provider on loopback, with discovery, PKCE and signed ID tokens. */
export async function startOidcProvider(host = "127.0.0.1"): Promise<OidcProvider> {
  const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const grants = new Map<string, { challenge: string | null; claims: object }>();

  function redeem(form: URLSearchParams): object | undefined {
    const grant = grants.get(form.get("code") ?? "");
    const proof = createHash("sha256")
      .update(form.get("code_verifier") ?? "")
      .digest("base64url");
    if (grant?.challenge !== proof) return undefined;
    const iat = Math.floor(Date.now() / 1000);
    const signed = `${encode({ alg: "RS256", kid: "1" })}.${encode({ iss: issuer, aud: "caper", iat, exp: iat + 600, ...grant.claims })}`;
    const signature = sign("sha256", Buffer.from(signed), privateKey).toString("base64url");
    return { token_type: "Bearer", access_token: randomUUID(), id_token: `${signed}.${signature}` };
  }

  const server = createServer(async (request, response) => {
    const answers: Record<string, object | undefined> = {
      "/.well-known/openid-configuration": {
        issuer,
        authorization_endpoint: `${issuer}/authorize`,
        token_endpoint: `${issuer}/token`,
        jwks_uri: `${issuer}/keys`,
        id_token_signing_alg_values_supported: ["RS256"],
      },
      "/keys": { keys: [{ ...publicKey.export({ format: "jwk" }), kid: "1", alg: "RS256" }] },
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
    authorize(authorizationUrl, claims) {
      const asked = new URL(authorizationUrl).searchParams;
      const code = randomUUID();
      grants.set(code, { challenge: asked.get("code_challenge"), claims: { nonce: asked.get("nonce"), ...claims } });
      return `${asked.get("redirect_uri")}?${new URLSearchParams({ code, state: asked.get("state") ?? "" })}`;
    },
  };
}
