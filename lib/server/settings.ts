import { z } from "zod";

const count = (fallback: number): z.ZodType<number> => z.coerce.number().int().positive().default(fallback);
const httpUrl = z.url({ protocol: /^https?$/, error: "must be an http or https URL" });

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
    CAPER_OIDC_ISSUER: httpUrl.optional(),
    CAPER_OIDC_CLIENT_ID: z.string().optional(),
    CAPER_OIDC_CLIENT_SECRET: z.string().optional(),
    CAPER_OIDC_NAME: z.string().default("single sign-on"),
  })
  .refine((env) => !env.CAPER_WEBHOOK_URL || env.CAPER_WEBHOOK_SECRET, {
    path: ["CAPER_WEBHOOK_SECRET"],
    error: "must be set with CAPER_WEBHOOK_URL, to sign its requests",
  })
  .refine((env) => !env.CAPER_OIDC_ISSUER || env.CAPER_OIDC_CLIENT_ID, {
    path: ["CAPER_OIDC_CLIENT_ID"],
    error: "must be set with CAPER_OIDC_ISSUER",
  });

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
  oidc?: { issuer: string; clientId: string; clientSecret?: string; name: string };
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
  const { CAPER_OIDC_ISSUER: issuer, CAPER_OIDC_CLIENT_ID: clientId, CAPER_OIDC_CLIENT_SECRET: clientSecret } = env;
  return {
    publicUrl: new URL(env.CAPER_PUBLIC_URL ?? `http://127.0.0.1:${env.PORT}`).origin,
    secret: env.CAPER_SECRET,
    databaseConnections: env.CAPER_DATABASE_CONNECTIONS,
    queueLimit: env.CAPER_QUEUE_LIMIT,
    rateLimit: env.CAPER_RATE_LIMIT,
    workerGraceSeconds: env.CAPER_WORKER_GRACE_SECONDS,
    webhook: url && secret ? { url, secret } : undefined,
    oidc: issuer && clientId ? { issuer, clientId, clientSecret, name: env.CAPER_OIDC_NAME } : undefined,
  };
}

let current: Settings | undefined;

export function settings(): Settings {
  current ??= readSettings(process.env);
  return current;
}
