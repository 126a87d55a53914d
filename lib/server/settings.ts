import { z } from "zod";
import type { PersonRole } from "@/lib/domain/roles";

const count = (fallback: number): z.ZodType<number> => z.coerce.number().int().positive().default(fallback);
const httpUrl = z.url({ protocol: /^https?$/, error: "must be an http or https URL" });
const list = z
  .string()
  .default("")
  .transform((text) => text.split(",").flatMap((item) => item.trim() || []));
/** Entra ID's addresses for any tenant. Their tokens name another issuer, so none would be accepted. */
const ANY_TENANT = /\/\/login\.microsoftonline\.\w+\/(?:common|organizations|consumers)\b/i;

const environmentSchema = z
  .object({
    PORT: z.string().default("3000"),
    CAPER_PUBLIC_URL: httpUrl.optional(),
    CAPER_SECRET: z.string().min(32, "must be at least 32 characters; try `openssl rand -hex 32`").optional(),
    CAPER_DATABASE_CONNECTIONS: count(10),
    CAPER_QUEUE_LIMIT: count(100),
    CAPER_RATE_LIMIT: count(6000),
    CAPER_WORKER_GRACE_SECONDS: count(120),
    CAPER_WEBHOOK_URL: httpUrl.optional(),
    CAPER_WEBHOOK_SECRET: z.string().optional(),
    CAPER_OIDC_ISSUER: httpUrl
      .refine(
        (url) => !ANY_TENANT.test(url),
        "must name your own tenant: https://login.microsoftonline.com/TENANT_ID/v2.0",
      )
      .optional(),
    CAPER_OIDC_CLIENT_ID: z.string().optional(),
    CAPER_OIDC_CLIENT_SECRET: z.string().optional(),
    CAPER_OIDC_NAME: z.string().default("single sign-on"),
    CAPER_OIDC_GROUPS_CLAIM: z.string().trim().default("groups"),
    CAPER_OIDC_ADMIN_GROUPS: list,
    CAPER_OIDC_REVIEWER_GROUPS: list,
    CAPER_OIDC_AUDITOR_GROUPS: list,
  })
  .refine((env) => !env.CAPER_WEBHOOK_URL || env.CAPER_WEBHOOK_SECRET, {
    path: ["CAPER_WEBHOOK_SECRET"],
    error: "must be set with CAPER_WEBHOOK_URL, to sign its requests",
  })
  .refine((env) => !env.CAPER_OIDC_ISSUER || env.CAPER_OIDC_CLIENT_ID, {
    path: ["CAPER_OIDC_CLIENT_ID"],
    error: "must be set with CAPER_OIDC_ISSUER",
  });

export interface OidcSettings {
  issuer: string;
  clientId: string;
  clientSecret?: string;
  name: string;
  groupsClaim: string;
  /** Left out if no group gives a role. */
  roleGroups?: Record<PersonRole, string[]>;
}

export interface Settings {
  /** The origin at which people reach the app. */
  publicUrl: string;
  secret?: string;
  databaseConnections: number;
  /** Queued commands per session. */
  queueLimit: number;
  /** Submissions a minute, per session and replica. */
  rateLimit: number;
  workerGraceSeconds: number;
  webhook?: { url: string; secret: string };
  oidc?: OidcSettings;
}

function oidcSettings(env: z.infer<typeof environmentSchema>): OidcSettings | undefined {
  const { CAPER_OIDC_ISSUER: issuer, CAPER_OIDC_CLIENT_ID: clientId } = env;
  if (!issuer || !clientId) return undefined;
  const groups = {
    admin: env.CAPER_OIDC_ADMIN_GROUPS,
    reviewer: env.CAPER_OIDC_REVIEWER_GROUPS,
    auditor: env.CAPER_OIDC_AUDITOR_GROUPS,
  };
  return {
    issuer,
    clientId,
    clientSecret: env.CAPER_OIDC_CLIENT_SECRET,
    name: env.CAPER_OIDC_NAME,
    groupsClaim: env.CAPER_OIDC_GROUPS_CLAIM,
    roleGroups: Object.values(groups).flat().length > 0 ? groups : undefined,
  };
}

export function readSettings(environment: Record<string, string | undefined>): Settings {
  // Compose passes a variable that is not set as an empty one.
  const parsed = environmentSchema.safeParse(
    Object.fromEntries(Object.entries(environment).filter(([, value]) => value)),
  );
  if (!parsed.success) {
    throw new Error(parsed.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("\n"));
  }
  const env = parsed.data;
  const { CAPER_WEBHOOK_URL: url, CAPER_WEBHOOK_SECRET: secret } = env;
  return {
    publicUrl: new URL(env.CAPER_PUBLIC_URL ?? `http://127.0.0.1:${env.PORT}`).origin,
    secret: env.CAPER_SECRET,
    databaseConnections: env.CAPER_DATABASE_CONNECTIONS,
    queueLimit: env.CAPER_QUEUE_LIMIT,
    rateLimit: env.CAPER_RATE_LIMIT,
    workerGraceSeconds: env.CAPER_WORKER_GRACE_SECONDS,
    webhook: url && secret ? { url, secret } : undefined,
    oidc: oidcSettings(env),
  };
}

let current: Settings | undefined;

export function settings(): Settings {
  current ??= readSettings(process.env);
  return current;
}
