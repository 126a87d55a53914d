import { auth } from "@/lib/server/auth/better-auth";
import { OIDC_PROVIDER } from "@/lib/server/auth/oidc/admit";
import { noSuchRoute, openRoute } from "@/lib/server/http/route";
import { requireSameOrigin } from "@/lib/server/http/same-origin";

// The ways to sign in. The rest of better-auth's routes would change accounts without an audit entry.
const SERVED = ["link", "sign-in/email", "sign-in/social", `callback/${OIDC_PROVIDER}`];

export const GET = openRoute<{ path: string[] }>(async (request, { path }) => {
  if (!SERVED.includes(path.join("/"))) throw noSuchRoute();
  requireSameOrigin(request);
  return auth().handler(request);
});
export const POST = GET;
