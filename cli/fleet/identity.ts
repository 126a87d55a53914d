import { rmSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { sha256 } from "@/lib/domain/common/sha256";
import { counted } from "@/lib/domain/common/wording";
import { type Departure, enrolmentSchema } from "@/lib/domain/fleet/enrolment";
import { readJson, writeJson } from "@/lib/machine/files";
import { caperHome } from "@/lib/machine/home";
import { type Connection, clientFile, saveConnection } from "@/sdk/connection";
import { CaperError } from "@/sdk/errors";
import { type Call, send } from "@/sdk/transport";
import { tell } from "../terminal";
import { defaultName, type EnrolSettings } from "./enrol-settings";

const JOIN_PATIENCE_MS = 60_000;
const LEAVE_PATIENCE_MS = 10_000;

const identitySchema = enrolmentSchema.extend({
  url: z.string(),
  name: z.string(),
  /** A copy of this disk, or a start with other settings, is another worker. */
  origin: z.string(),
});
export type Identity = z.infer<typeof identitySchema>;

function identityFile(): string {
  return join(caperHome(), "enrolment.json");
}

function isRefused(error: unknown): boolean {
  return error instanceof CaperError && error.status === 401;
}

function mayPass(error: unknown): error is CaperError {
  if (!(error instanceof CaperError)) return false;
  if (error.status !== undefined) return error.status >= 500 || error.status === 429;
  return !/CERT|SELF_SIGNED|UNABLE_TO_VERIFY|EPROTO/.test(error.message);
}

/** A new machine's network may not be up yet. */
async function persist<Answer>(connection: Connection, call: Call, patienceMs: number): Promise<Answer> {
  const deadline = Date.now() + patienceMs;
  for (let tries = 0; ; tries++) {
    try {
      return await send<Answer>(connection, call);
    } catch (error) {
      if (!mayPass(error) || Date.now() > deadline) throw error;
      if (tries === 0) tell(`${connection.url} does not answer; trying for ${patienceMs / 1000} s`);
      await sleep(500, undefined, { signal: call.signal });
    }
  }
}

async function isValid({ url, workerToken: token }: Identity, signal: AbortSignal): Promise<boolean> {
  return persist({ url, token }, { method: "GET", path: "/api/v1/status", signal }, JOIN_PATIENCE_MS).then(
    () => true,
    (error: unknown) => (isRefused(error) ? false : Promise.reject(error)),
  );
}

async function enrol(connection: Connection, name: string, signal: AbortSignal): Promise<unknown> {
  const call: Call = { method: "POST", path: "/api/v1/enrolments", body: { name }, signal };
  return persist(connection, call, JOIN_PATIENCE_MS).catch((error: unknown) => {
    if (isRefused(error)) throw new Error("CAPER_ENROLMENT_TOKEN is unknown, or was revoked or replaced.");
    if (!(error instanceof CaperError && error.status === 403)) throw error;
    throw new Error("CAPER_ENROLMENT_TOKEN holds another kind of token. Create one with the role enrolment.");
  });
}

/** Enrols, and gives this machine's agents their token. After a crash it is the same worker again, with its holds. */
export async function joinTeam({ connection, name: asked }: EnrolSettings, signal: AbortSignal): Promise<Identity> {
  const earlier = identitySchema.safeParse(readJson(identityFile())).data;
  const client = readJson(clientFile());
  if (client && client.token !== earlier?.agentToken) {
    throw new Error(
      `${clientFile()} already holds a token, from \`caper login\` or \`caper up\`. Set CAPER_HOME to another folder.`,
    );
  }
  const { url } = connection;
  const origin = sha256(JSON.stringify([url, connection.token, hostname(), asked]));
  const name = asked ?? defaultName();
  const identity =
    earlier?.origin === origin && (await isValid(earlier, signal))
      ? earlier
      : { ...enrolmentSchema.parse(await enrol(connection, name, signal)), url, name, origin };
  rmSync(clientFile(), { force: true });
  writeJson(identityFile(), identity);
  saveConnection({ url, token: identity.agentToken });
  return identity;
}

/** Ends this worker's tokens, on the server and here. It does not throw, so the program's exit code stands. */
export async function leaveTeam({ url, workerToken: token }: Identity): Promise<void> {
  const signal = AbortSignal.timeout(LEAVE_PATIENCE_MS);
  const call: Call = { method: "POST", path: "/api/v1/worker/leave", body: {}, signal };
  try {
    const { ended } = await persist<Departure>({ url, token }, call, LEAVE_PATIENCE_MS);
    if (ended > 0) {
      tell(`leaving discarded ${counted(ended, "unfinished command")}. CAPER_LINGER_SECONDS gives reviewers time.`);
    }
  } catch (error) {
    if (!isRefused(error)) tell("the server was not told that this worker has left, and will drop it from its list.");
  }
  for (const file of [clientFile(), identityFile()]) rmSync(file, { force: true });
}
