import type { Permission } from "@/lib/domain/roles";
import { authorize, type Caller, callerForToken } from "../auth/caller";
import { lifecycle, track } from "../lifecycle";
import { Problem } from "../problem";
import { json, problemResponse } from "./responses";
import { requireSameOrigin } from "./same-origin";

export type Handler = (request: Request, context: { params: Promise<unknown> }) => Promise<Response>;

interface Call<Params> {
  request: Request;
  caller: Caller;
  params: Params;
}

export function bearerOf({ headers }: Request): string | undefined {
  return /^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1];
}

export async function identify(request: Request): Promise<Caller> {
  if (request.headers.has("authorization")) {
    const secret = bearerOf(request);
    const caller = secret ? await callerForToken(secret) : null;
    if (caller) return caller;
    throw new Problem(
      "unauthenticated",
      "The token is unknown or was revoked. Create a new one, and run `caper login`.",
    );
  }
  if (request.headers.has("cookie")) {
    // Loaded on demand: agents and workers never need it.
    const { viewerFor } = await import("../auth/browser-session");
    const viewer = await viewerFor(request.headers);
    if (viewer) {
      requireSameOrigin(request);
      return viewer;
    }
  }
  throw new Problem("unauthenticated", "Sign in, or send a token as `Authorization: Bearer TOKEN`.");
}

/** A route that anyone may call. What it returns is sent as JSON, and what it throws as a problem. */
export function openRoute<Params>(handle: (request: Request, params: Params) => Promise<unknown>): Handler {
  return async (request, context) => {
    try {
      if (lifecycle().draining) {
        throw new Problem("unavailable", "This Caper server is shutting down. Try again.", { retryAfterSeconds: 1 });
      }
      const result = await track(handle(request, (await context.params) as Params));
      return result instanceof Response ? result : json(result ?? {});
    } catch (error) {
      return problemResponse(error, request);
    }
  };
}

/** A route for the roles that have the permission, by token or by cookie. */
export function route<Params = { id: string }>(
  permission: Permission,
  handle: (call: Call<Params>) => Promise<unknown>,
): Handler {
  return openRoute<Params>(async (request, params) => {
    const caller = await identify(request);
    authorize(caller, permission);
    return handle({ request, caller, params });
  });
}

export function noSuchRoute(): Problem {
  return new Problem("not-found", "There is no such route. /api/v1/openapi.json lists them.");
}
