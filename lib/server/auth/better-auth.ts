import { type BetterAuthOptions, betterAuth } from "better-auth";
import { prismaAdapter } from "better-auth/adapters/prisma";
import { APIError, createAuthMiddleware, getSessionFromCtx } from "better-auth/api";
import { nextCookies } from "better-auth/next-js";
import { appendAudit, insertAudit } from "../audit/append";
import { db } from "../db";
import { query } from "../db/sql";
import { newId } from "../ids";
import { log } from "../log";
import { deriveKey } from "../secret";
import { settings } from "../settings";
import { followsGroups, PASSWORD_LENGTH, personActor } from "../team/person";
import { forgetAttempts, mayTryPassword } from "./attempts";
import { linkPlugin } from "./link-plugin";
import { beginSignIn, oidcPlugin } from "./oidc/plugin";

const PROVIDER_PATH = "/sign-in/social";
const PASSWORD_PATH = "/sign-in/email";

const databaseHooks: BetterAuthOptions["databaseHooks"] = {
  session: {
    create: {
      // Recorded first, so that no sign-in can go unrecorded.
      async before({ userId }, ctx) {
        const user = await db.user.findFirst({ where: { id: userId, disabledAt: null } });
        if (!user) throw new APIError("FORBIDDEN", { code: "disabled", message: "disabled" });
        const method = ctx?.path === PASSWORD_PATH ? "password" : ctx?.path === "/link" ? "link" : "oidc";
        if (method === "password" && followsGroups(user)) {
          throw new APIError("FORBIDDEN", { code: "use_provider", message: "use_provider" });
        }
        await forgetAttempts(user.email);
        await db.$transaction((tx) =>
          appendAudit(tx, { kind: "user.signed_in", actor: personActor(user), data: { method } }),
        );
      },
    },
  },
};

const hooks: BetterAuthOptions["hooks"] = {
  before: createAuthMiddleware(async (ctx) => {
    const { path, body, headers } = ctx;
    if (path === PROVIDER_PATH) {
      const scopes = await beginSignIn(headers, async () => (await getSessionFromCtx(ctx))?.session.id);
      return { context: { body: { scopes } } };
    }
    if (path !== PASSWORD_PATH || (await mayTryPassword(String(body?.email), headers))) return;
    throw new APIError("TOO_MANY_REQUESTS", { code: "too_many_attempts", message: "Too many attempts." });
  }),
  after: createAuthMiddleware(async ({ path, body, context }) => {
    if (path !== PASSWORD_PATH || context.newSession) return;
    // An unknown address is not recorded: it may be a password typed in the wrong field.
    const user = await db.user.findUnique({ where: { email: String(body?.email).toLowerCase() } });
    if (user) await query(insertAudit([{ kind: "user.sign_in_failed", actor: personActor(user) }]));
  }),
};

function create(): ReturnType<typeof betterAuth<BetterAuthOptions>> {
  return betterAuth<BetterAuthOptions>({
    baseURL: settings().publicUrl,
    secret: deriveKey("browser-sessions").toString("hex"),
    database: prismaAdapter(db, { provider: "postgresql" }),
    user: { additionalFields: { role: { type: "string", required: false, input: false } } },
    session: { modelName: "browserSession" },
    account: { encryptOAuthTokens: true, accountLinking: { enabled: false } },
    emailAndPassword: {
      enabled: true,
      disableSignUp: true,
      minPasswordLength: PASSWORD_LENGTH.min,
      maxPasswordLength: PASSWORD_LENGTH.max,
    },
    // Its own limit skips calls from server actions, so `mayTryPassword` takes its place.
    rateLimit: { enabled: false },
    telemetry: { enabled: false },
    advanced: { cookiePrefix: "caper", disableOriginCheck: false, database: { generateId: newId } },
    onAPIError: { errorURL: "/sign-in" },
    logger: { log: (level, message) => log[level === "error" ? "warn" : "debug"]({ source: "auth" }, message) },
    databaseHooks,
    hooks,
    plugins: [linkPlugin, oidcPlugin(), nextCookies()],
  });
}

let instance: ReturnType<typeof create> | undefined;

export function auth(): ReturnType<typeof create> {
  instance ??= create();
  return instance;
}
