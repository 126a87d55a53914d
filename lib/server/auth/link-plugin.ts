import type { BetterAuthPlugin } from "better-auth";
import { createAuthEndpoint } from "better-auth/api";
import { setSessionCookie } from "better-auth/cookies";
import { z } from "zod";
import { db } from "../db";
import { allowPasswordReset, redeemSignInLink } from "../team/sign-in-link";

/** Signs in with a link from `createSignInLink`. */
export const linkPlugin = {
  id: "sign-in-link",
  endpoints: {
    openSignInLink: createAuthEndpoint(
      "/link",
      { method: "GET", query: z.object({ token: z.string().default("") }) },
      async (ctx) => {
        const { internalAdapter } = ctx.context;
        const userId = await redeemSignInLink(ctx.query.token);
        const user = userId ? await internalAdapter.findUserById(userId) : null;
        if (!user) throw ctx.redirect("/sign-in?error=link_expired");
        const isDisabled = await db.user.count({ where: { id: user.id, disabledAt: { not: null } } });
        if (isDisabled) throw ctx.redirect("/sign-in?error=disabled");
        const session = await internalAdapter.createSession(user.id);
        await allowPasswordReset(session.id);
        await setSessionCookie(ctx, { user, session });
        throw ctx.redirect("/");
      },
    ),
  },
} satisfies BetterAuthPlugin;
