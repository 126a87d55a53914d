import type { ChildProcess } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { errorCode, messageOf } from "@/lib/domain/common/errors";
import { homeShortage } from "../disk";
import { readIfPresent, readJson, replaceFile, writeJson } from "../files";
import { freePort, portError } from "../ports";
import { hasExited, isAlive, processIdentity, signalIfAlive, stopChild } from "../processes";
import { giveToPostgres, launch } from "./installation";

const CANNOT_CONNECT_YET = "57P03";

interface Access {
  port: number;
  password: string;
  /** The identity of the server's process, when it last started. */
  server?: string;
}

function urlOf({ port, password }: Access): string {
  return `postgresql://caper:${password}@127.0.0.1:${port}/postgres`;
}

/** Nothing if the server takes connections, and otherwise why not. */
export async function connectionError(url: string): Promise<Error | undefined> {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 5000 });
  client.on("error", () => undefined);
  try {
    await client.connect();
    return undefined;
  } catch (error) {
    return error instanceof Error ? error : new Error(String(error));
  } finally {
    await client.end();
  }
}

/** A private PostgreSQL in one folder. It listens on loopback only, behind a generated password. */
export class Cluster {
  private readonly accessFile: string;
  private readonly log: string;
  /** All that the server's own user may touch. */
  private readonly storage: string;

  constructor(
    folder: string,
    private readonly settings: Record<string, string> = {},
  ) {
    this.accessFile = join(folder, "access.json");
    this.log = join(folder, "server.log");
    this.storage = join(folder, "storage");
  }

  get exists(): boolean {
    return existsSync(join(this.storage, "data"));
  }

  get url(): string {
    return urlOf(this.access());
  }

  get isRunning(): boolean {
    const server = this.exists ? this.access().server : undefined;
    return server !== undefined && isAlive(server);
  }

  /** Resolves once the server takes connections, which after a crash is when it has recovered. */
  async start({ keepPort = false } = {}): Promise<ChildProcess> {
    if (!this.exists) await this.create();
    await this.stopLeftover();
    const access = this.access();
    if (!keepPort && (await portError(access.port))) access.port = await freePort();
    // A killed server's backends hold its shared memory for a moment, and a new one refuses to start until they end.
    for (let attempt = 0; attempt < 20; attempt++) {
      const server = this.launchServer(access);
      await this.record(server, access);
      if (await this.becomesReady(server)) return server;
      // Waiting a moment brings no space back.
      if (homeShortage(this.storage)) break;
      await sleep(250);
    }
    throw this.failure("start");
  }

  private access(): Access {
    const { port, password, server } = readJson(this.accessFile) ?? {};
    if (typeof port !== "number" || typeof password !== "string") {
      throw new Error(
        `${this.accessFile} is missing or lacks the database's port and password. Restore it from a backup.`,
      );
    }
    return { port, password, server: typeof server === "string" ? server : undefined };
  }

  private async create(): Promise<void> {
    const password = randomBytes(24).toString("hex");
    writeJson(this.accessFile, { port: await freePort(), password });
    const [draft, passwordFile] = [join(this.storage, "draft"), join(this.storage, "password")];
    rmSync(draft, { recursive: true, force: true });
    replaceFile(passwordFile, password);
    giveToPostgres(passwordFile);
    const initdb = launch({
      folder: this.storage,
      program: "initdb",
      log: this.log,
      args: (folder) => [
        ...["-D", `${folder}/draft`, "-U", "caper", `--pwfile=${folder}/password`],
        ...["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"],
        ...(this.settings.fsync === "off" ? ["--no-sync"] : []),
      ],
    });
    const [code] = await once(initdb, "exit");
    rmSync(passwordFile);
    if (code !== 0) throw this.failure("be created");
    renameSync(draft, join(this.storage, "data"));
  }

  private async stopLeftover(): Promise<void> {
    const { server } = this.access();
    if (server === undefined) return;
    signalIfAlive(server, "SIGINT");
    while (isAlive(server)) await sleep(50);
  }

  private launchServer(access: Access): ChildProcess {
    // PostgreSQL takes a zombie, or a stranger that reuses the id, for a running server.
    const pidFile = join(this.storage, "data/postmaster.pid");
    if (access.server && Number.parseInt(readIfPresent(pidFile) ?? "", 10) === Number.parseInt(access.server, 10)) {
      rmSync(pidFile);
    }
    const settings = {
      port: access.port,
      listen_addresses: "127.0.0.1",
      unix_socket_directories: "",
      jit: "off",
      // A failed statement's text and values could hold users' commands.
      log_min_error_statement: "panic",
      log_error_verbosity: "terse",
      ...this.settings,
    };
    return launch({
      folder: this.storage,
      program: "postgres",
      major: readIfPresent(join(this.storage, "data/PG_VERSION"))?.trim(),
      log: this.log,
      args: (folder) => [
        "-D",
        `${folder}/data`,
        ...Object.entries(settings).map(([name, value]) => `--${name}=${value}`),
      ],
    });
  }

  /** A server that is not on record could never be found again, and would keep every later one from starting. */
  private async record(server: ChildProcess, access: Access): Promise<void> {
    try {
      writeJson(this.accessFile, { ...access, server: server.pid && processIdentity(server.pid) });
    } catch (cause) {
      await stopServer(server);
      throw new Error(`The private PostgreSQL could not start: ${messageOf(cause)}`, { cause });
    }
  }

  private async becomesReady(server: ChildProcess): Promise<boolean> {
    while (!hasExited(server)) {
      const problem = await connectionError(this.url);
      if (!problem) return true;
      if (problem instanceof pg.DatabaseError && errorCode(problem) !== CANNOT_CONNECT_YET) {
        await stopServer(server);
        throw new Error(`The private PostgreSQL refused Caper: ${problem.message}. See ${this.log}.`);
      }
      await sleep(20);
    }
    return false;
  }

  private failure(action: string): Error {
    const tail = readIfPresent(this.log)?.trim().split("\n").slice(-4).join("\n");
    return new Error(`The private PostgreSQL could not ${action}. The end of ${this.log}:\n${tail}`);
  }
}

export function stopServer(server: ChildProcess): Promise<void> {
  return stopChild(server, "SIGINT", 30_000);
}
