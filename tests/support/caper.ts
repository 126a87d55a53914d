import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { partsFile } from "@/cli/up/installation";
import type { CommandObject } from "@/lib/domain/command";
import type { Role } from "@/lib/domain/roles";
import { readJson } from "@/lib/machine/files";
import { freePort } from "@/lib/machine/ports";
import { Cluster } from "@/lib/machine/postgres/cluster";
import { hasExited, isAlive, stopChild } from "@/lib/machine/processes";
import { build } from "@/scripts/build/parts";
import { CaperClient } from "@/sdk/client";
import { tempFolder } from "./cleanup";
import { testEngine } from "./engine";
import { provideHelper } from "./helper";
import { untilChecked } from "./model-check";
import { type Environment, type ProcessOptions, type Result, type Running, startCli } from "./process";
import { createDatabase } from "./sql";
import { until } from "./until";
import { type Files, writeFiles } from "./workspace";

export const RUNTIMES = ["local", "docker"] as const;
export type RuntimeName = (typeof RUNTIMES)[number];
export type Part = "app" | "worker" | "database";

export interface CaperOptions {
  runtime?: RuntimeName;
  /** Added to the environment of `caper up`, and of the CLI. */
  env?: Environment;
  /** Files of the fixture HOME. */
  homeFiles?: Files;
  /** The content of `worker.json`. */
  worker?: Record<string, unknown>;
  /** A durable PostgreSQL of its own, as users have, instead of a database on the test run's. */
  privateDatabase?: boolean;
}

export interface CliOptions extends ProcessOptions {
  as?: Role;
}

/** A whole Caper, as `caper up` runs it, with a HOME and a CAPER_HOME of its own. */
export class TestCaper {
  private up: Running | undefined;
  private readonly tokens = new Map<Role, Promise<string>>();

  constructor(
    readonly url: string,
    /** The fixture HOME. */
    readonly userHome: string,
    /** CAPER_HOME. */
    readonly home: string,
    readonly env: Environment,
  ) {}

  get databaseUrl(): string {
    return this.env.DATABASE_URL ?? new Cluster(join(this.home, "postgres")).url;
  }

  /** What `caper up` has printed since it last started. */
  output(): string {
    return this.up?.output() ?? "";
  }

  async start(): Promise<void> {
    const up = startCli(["up"], { env: this.env });
    this.up = up;
    await until("Caper is ready", () => hasExited(up.child) || up.output().includes("Caper is ready"), 300_000);
    if (hasExited(up.child)) throw new Error(`caper up ended:\n${up.output()}`);
  }

  /** Ends `caper up` itself, and gives its exit code. */
  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<number | null | undefined> {
    if (this.up) await stopChild(this.up.child, signal, 60_000);
    return this.up?.child.exitCode;
  }

  /** The part's process id and start time. */
  identity(part: Part): string {
    return String(readJson(partsFile(this.home))?.[part]);
  }

  pid(part: Part): number {
    return Number.parseInt(this.identity(part), 10);
  }

  /** `kill -9` of one part. Resolves once `caper up` has replaced it and the health route is content. */
  async kill(part: Part): Promise<void> {
    const killed = this.identity(part);
    process.kill(this.pid(part), "SIGKILL");
    await until(`the ${part} is replaced`, () => !isAlive(killed) && this.identity(part) !== killed);
    await until("Caper is healthy", () =>
      fetch(`${this.url}/api/health`).then(
        ({ ok }) => ok,
        () => false,
      ),
    );
  }

  /** The agent's is the one in `client.json`. */
  async token(role: Role = "agent"): Promise<string> {
    if (role === "agent") return String(readJson(join(this.home, "client.json"))?.token);
    const token = this.tokens.get(role) ?? this.printed(["token", "create", "--role", role]);
    this.tokens.set(role, token);
    return token;
  }

  /** A new one-time link that signs in the first admin, or this person. */
  signInLink(email?: string): Promise<string> {
    return this.printed(["login", ...(email ? ["--email", email] : [])]);
  }

  async client(role: Role = "agent"): Promise<CaperClient> {
    return new CaperClient({ url: this.url, token: await this.token(role), env: this.env });
  }

  /** A GET, or with a body a POST. */
  async fetch(path: string, { as = "agent", body }: { as?: Role; body?: unknown } = {}): Promise<Response> {
    const headers = { authorization: `Bearer ${await this.token(as)}`, "content-type": "application/json" };
    return fetch(
      this.url + path,
      body === undefined ? { headers } : { headers, method: "POST", body: JSON.stringify(body) },
    );
  }

  startCli(args: string[], options: ProcessOptions = {}): Running {
    return startCli(args, { ...options, env: { ...this.env, ...options.env } });
  }

  async cli(args: string[], { as, ...options }: CliOptions = {}): Promise<Result> {
    return this.startCli(args, { ...options, env: { CAPER_TOKEN: as && (await this.token(as)), ...options.env } }).done;
  }

  /** Submits as the agent, and returns the command once it is final or held. */
  async run(
    command: string,
    options: { cwd: string; task?: string; session?: string; timeoutMs?: number },
  ): Promise<CommandObject> {
    return (await this.client()).run(command, { ...options, untilHeld: true });
  }

  /** Decides a held command as a reviewer, and returns it as the agent sees it once it is final or held again. */
  async decide(
    { id, reportHash }: CommandObject,
    verdict: "commit" | "rollback",
    comment?: string,
  ): Promise<CommandObject> {
    await (await this.client("reviewer")).decide(id, { verdict, reportHash: reportHash ?? "", comment });
    return (await this.client()).wait(id, { untilHeld: true });
  }

  private async printed(args: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.cli(args);
    if (code !== 0) throw new Error(`caper ${args.join(" ")} failed: ${stderr}`);
    return stdout.trim();
  }
}

/** Builds what has changed, and prepares a Caper without starting it. */
export async function prepareCaper({
  runtime = "local",
  env,
  homeFiles,
  worker,
  privateDatabase,
}: CaperOptions = {}): Promise<TestCaper> {
  await build("cli", "supervisor", "app");
  const folder = tempFolder("installation");
  const [userHome, home, port] = [join(folder, "home"), join(folder, "state"), await freePort()];
  writeFiles(userHome, { ".bashrc": "# Fixture\n", ...homeFiles });
  if (worker) writeFiles(home, { "worker.json": JSON.stringify(worker) });
  return new TestCaper(`http://127.0.0.1:${port}`, userHome, home, {
    ...{
      PATH: process.env.PATH,
      LANG: "C.UTF-8",
      HOME: userHome,
      CAPER_HOME: home,
      CAPER_RUNTIME: runtime,
      PORT: String(port),
    },
    DATABASE_URL: privateDatabase ? undefined : await createDatabase(),
    DOCKER_HOST: runtime === "docker" ? await testEngine() : `unix://${folder}/no-engine.sock`,
    ...env,
  });
}

export async function startCaper(options: CaperOptions = {}): Promise<TestCaper> {
  const caper = await prepareCaper(options);
  mkdirSync(caper.home, { recursive: true, mode: 0o700 });
  await provideHelper(caper.home, options.runtime ?? "local");
  await caper.start();
  if (caper.env.CAPER_MODEL) await untilChecked(caper.url, await caper.token());
  return caper;
}
