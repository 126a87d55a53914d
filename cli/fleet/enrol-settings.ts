import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { workerNameSchema } from "@/lib/domain/fleet/enrolment";
import { type Connection, resolveConnection } from "@/sdk/connection";

const MAX_LINGER_SECONDS = 86_400;

export interface EnrolSettings {
  /** The server, with the enrolment token. */
  connection: Connection;
  /** Undefined if none was asked for. */
  name?: string;
  lingerMs: number;
}

/** The machines of one fleet often have one host name. */
export function defaultName(): string {
  return `${hostname()
    .replace(/[^\w.-]/g, "-")
    .slice(0, 60)}-${randomBytes(3).toString("hex")}`;
}

/** Reads the settings, and takes every Caper token out of `env`, which the agent and the sandbox start from. */
export function takeSettings(env: Record<string, string | undefined>): EnrolSettings {
  const [url, token] = [env.CAPER_URL, env.CAPER_ENROLMENT_TOKEN?.trim()];
  if (!url) throw new Error("Set CAPER_URL to the address of your team's server, such as https://caper.example.com.");
  if (!token) {
    throw new Error(
      "Set CAPER_ENROLMENT_TOKEN to an enrolment token, from the Team page or `caper token create --role enrolment`.",
    );
  }
  const connection = resolveConnection({ url, token });
  const name = workerNameSchema.optional().safeParse(env.CAPER_WORKER_NAME || undefined);
  if (name.error) throw new Error(`CAPER_WORKER_NAME is not valid: a ${name.error.issues[0]?.message}.`);
  const linger = Number(env.CAPER_LINGER_SECONDS ?? 0);
  if (!(linger >= 0 && linger <= MAX_LINGER_SECONDS)) {
    throw new Error(
      `CAPER_LINGER_SECONDS must be a number from 0 to ${MAX_LINGER_SECONDS}, not "${env.CAPER_LINGER_SECONDS}".`,
    );
  }
  for (const [variable, value] of Object.entries(env)) {
    if (/^CAPER_\w*TOKEN$/.test(variable) || value?.includes(token)) delete env[variable];
  }
  return { connection, name: name.data, lingerMs: linger * 1000 };
}
