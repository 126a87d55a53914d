import { type ChildProcessWithoutNullStreams, execFileSync, spawn } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { build as bundle } from "esbuild";
import { assess } from "@/lib/approver/assess";
import { DEFAULT_POLICY } from "@/lib/domain/policy";
import { parseReport } from "@/lib/domain/stored-report";
import { verdictFor } from "@/lib/domain/verdict-for";
import type { Outcome, ReportUpload, RunInstruction } from "@/lib/domain/worker-protocol";
import { installRoot } from "@/lib/machine/install-root";
import { build } from "@/scripts/build/parts";
import { sealEnvironment } from "@/sdk/environment";
import { onCleanUp, tempFolder } from "@/tests/support/cleanup";
import { testEngine } from "@/tests/support/engine";
import { provideHelper } from "@/tests/support/helper";
import { THOROUGH } from "@/tests/support/thorough";
import { type Files, writeFiles } from "@/tests/support/workspace";
import { type Fault, progressSchema } from "@/worker/channel/messages";
import type { RuntimeName } from "@/worker/host/runtimes/runtime";
import { Channel } from "./rig-channel";

const ORDINARY_UID = 54321;
const OWN_UID = process.getuid?.() ?? 0;
export const IS_ROOT = OWN_UID === 0;

type Setup = { runtime: RuntimeName; user: string };
type Staged = ReturnType<typeof unpack>;
type RunOptions = Partial<RunInstruction> & { session?: string; stdin?: Buffer; env?: Record<string, string> };

/** Both runtimes, as root and as an ordinary user. Someone who is not root can only be themselves. */
export const SETUPS = (["local", "docker"] as const).flatMap((runtime) =>
  (IS_ROOT ? ["root", "user"] : ["user"]).map((user) => ({ runtime, user })),
);

/** For the long suites. Tests of a whole Caper run as root on both runtimes, so these leave root out. */
export const MAIN_SETUPS = SETUPS.filter(({ user }) => THOROUGH || user === "user");

/** The rig's reports, judged by the rules alone. */
export async function judged({ report }: Staged) {
  const assessment = await assess({ report, policy: DEFAULT_POLICY, history: [], model: null });
  const rules = assessment.findings.map(({ rule }) => rule);
  return { verdict: verdictFor(assessment, DEFAULT_POLICY.thresholds), rules, reason: assessment.reason };
}

let installed: Promise<string> | undefined;

/** A copy of the worker that any user can read. */
async function install() {
  await build("supervisor");
  const folder = tempFolder("rig-install");
  chmodSync(folder, 0o755);
  for (const path of ["bin/caper", "dist/supervisor.cjs", "worker/sandbox/native"]) {
    cpSync(join(installRoot(), path), join(folder, path), { recursive: true });
  }
  await bundleHost(installRoot(), folder);
  return folder;
}

export function thisInstallation() {
  installed ??= install();
  return installed;
}

export async function bundleHost(checkout: string, folder: string) {
  const require = 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);';
  await bundle({
    entryPoints: [join(checkout, "tests/sandbox/host.ts")],
    outfile: join(folder, "host.mjs"),
    bundle: true,
    platform: "node",
    format: "esm",
    mainFields: ["module", "main"],
    external: ["*.node", "cpu-features"],
    banner: { js: `${require} const __dirname = "/";` },
    logLevel: "error",
  });
  cpSync(process.execPath, join(folder, "node"));
}

/** The test engine's socket is its owner's alone, so the rig's user gets one of its own that leads there. */
async function shareEngine(path: string) {
  const engine = (await testEngine()).replace("unix://", "");
  const server = createServer({ allowHalfOpen: true }, (client) => {
    const upstream = connect({ path: engine, allowHalfOpen: true });
    client.on("error", () => upstream.destroy()).pipe(upstream);
    upstream.on("error", () => client.destroy()).pipe(client);
  });
  await once(server.listen(path), "listening");
  onCleanUp(() => server.close());
  return `unix://${path}`;
}

function unpack(id: string, upload: ReportUpload) {
  const report = parseReport(upload.report);
  if (!report) throw new Error(`Not a report: ${upload.report.slice(0, 2000)}`);
  const bytes = Buffer.from(upload.stdoutBase64, "base64");
  const stderr = Buffer.from(upload.stderrBase64, "base64").toString();
  const hash = createHash("sha256").update(upload.report).digest("hex");
  return { id, hash, report, bytes, stdout: bytes.toString(), stderr, exitCode: report.exitCode };
}

/** A real worker's sandboxes, driven without the app, with a fixture HOME. */
export class Rig {
  readonly progress = new Map<string, Staged>();
  readonly userHome: string;
  readonly ids: { uid?: number; gid?: number };
  readonly uid: number;
  readonly env: NodeJS.ProcessEnv;
  home: string;
  child!: ChildProcessWithoutNullStreams;
  channel!: Channel;
  supervisorsStarted = 0;

  constructor(
    readonly setup: Setup,
    readonly folder: string,
    public installation: string,
  ) {
    this.userHome = join(folder, "home");
    this.home = join(this.userHome, ".caper");
    this.ids = IS_ROOT && setup.user === "user" ? { uid: ORDINARY_UID, gid: ORDINARY_UID } : {};
    this.uid = this.ids.uid ?? OWN_UID;
    const PATH = `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`;
    this.env = {
      PATH,
      NODE_ENV: "test",
      LANG: "C.UTF-8",
      HOME: this.userHome,
      CAPER_TOKEN: "fixture-token",
      DATABASE_URL: "fixture-url",
    };
  }

  async start() {
    const [node, host] = [join(this.installation, "node"), join(this.installation, "host.mjs")];
    this.child = spawn(node, [host], { env: this.env, cwd: "/", ...this.ids });
    this.child.stderr.on("data", (chunk) => {
      if (!chunk.includes('"level":"warn"')) process.stderr.write(chunk);
    });
    this.channel = new Channel(this.child.stdout, this.child.stdin, "worker");
    this.channel.handle("progress", (progress) => {
      const { id, upload } = progressSchema.parse(progress);
      this.progress.set(id, unpack(id, upload));
    });
    this.channel.handle("started", () => void this.supervisorsStarted++);
    await this.channel.call("open", { home: this.home, runtime: this.setup.runtime });
  }

  async stop(signal?: NodeJS.Signals) {
    if (this.child.exitCode !== null || this.child.signalCode !== null) return;
    if (signal) this.child.kill(signal);
    else this.child.stdin.end();
    await once(this.child, "exit");
  }

  async restart(config?: object) {
    await this.stop();
    if (config) this.write(this.home, { "worker.json": JSON.stringify(config) });
    await this.start();
  }

  own(path: string) {
    if (this.ids.uid) execFileSync("chown", ["-R", "-h", `${this.ids.uid}:${this.ids.gid}`, path]);
  }

  write(folder: string, files: Files) {
    writeFiles(folder, files);
    this.own(folder);
  }

  /** Runs a command outside Caper, as the rig's user. */
  native(command: string, cwd: string) {
    return execFileSync("bash", ["-c", command], { cwd, env: this.env, encoding: "utf8", stdio: "pipe", ...this.ids });
  }

  /** Starts a program outside Caper, as the rig's user. `ask` gives it a line, and returns the line that it answers with. */
  program([name = "", ...args]: string[], cwd: string) {
    const child = spawn(name, args, {
      cwd,
      env: this.env,
      stdio: ["pipe", "pipe", "inherit"],
      ...this.ids,
    });
    const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    const exited = once(child, "exit");
    onCleanUp(() => child.kill("SIGKILL"));
    const next = async () => (await lines.next()).value as string;
    return {
      pid: child.pid,
      next,
      ask(line: string) {
        child.stdin.write(`${line}\n`);
        return next();
      },
      stop: () => child.kill() && exited,
      finish: () => child.stdin.end() && exited,
    };
  }

  workspace(files: Files = {}) {
    const path = mkdtempSync(join(this.folder, "project-"));
    chmodSync(path, 0o755);
    this.write(path, files);
    return path;
  }

  repository(files: Files = { "README.md": "# Fixture\n" }) {
    const path = this.workspace(files);
    this.native("git init -q -b main && git add -A && git commit -qm Start", path);
    return path;
  }

  call<Result>(method: string, ...args: unknown[]) {
    return this.channel.call("sessions", [method, ...args]) as Promise<Result>;
  }

  /** Runs a command and leaves its changes staged. */
  async stage(command: string, cwd: string, { id = randomUUID(), session, stdin, env, ...options }: RunOptions = {}) {
    const key = env && String(await this.channel.call("sealingKey", null));
    if (key) options.sealedEnvironment = sealEnvironment({ ...this.env, ...env }, [key], { command, cwd });
    const instruction = { kind: "run", id, command, cwd, task: null, timeoutMs: 120_000, background: false };
    const context = { sessionId: session ?? "default", carryState: !!session, stdinBase64: stdin?.toString("base64") };
    return unpack(id, await this.call("run", { ...instruction, ...context, ...options }));
  }

  async commit({ id, hash }: Staged, fault?: Fault) {
    const outcome = await this.call<Outcome>("commit", id, hash, ...(fault ? [fault] : []));
    await this.call("release", id);
    return outcome;
  }

  /** Crashes the supervisor at a step of the commit, and kills the worker before it can start another. */
  async crashIn({ id, hash }: Staged, after: number) {
    const exited = once(this.child, "exit");
    await this.channel.call("dieWithSupervisor", id);
    await this.call("commit", id, hash, { kind: "crash", after }).catch(() => {});
    await exited;
  }

  rollBack({ id }: Staged) {
    return this.call("release", id);
  }

  async undo({ id }: Staged, fault?: Fault) {
    const outcome = await this.call("undo", id, ...(fault ? [fault] : []));
    await this.call("release", id);
    return outcome;
  }

  /** Runs and commits a command that must succeed. */
  async run(command: string, cwd: string, options?: RunOptions) {
    const staged = await this.stage(command, cwd, options);
    if (staged.exitCode !== 0)
      throw new Error(`${command} exited ${staged.exitCode}: ${staged.stderr}${staged.stdout}`);
    const outcome = await this.commit(staged);
    if (outcome.kind !== "committed") throw new Error(`${command} did not commit: ${JSON.stringify(outcome)}`);
    return staged;
  }

  /** Runs a command and throws its changes away. */
  async try(command: string, cwd: string, options?: RunOptions) {
    const staged = await this.stage(command, cwd, options);
    await this.rollBack(staged);
    return staged;
  }
}

interface RigOptions {
  config?: object;
  /** Puts CAPER_HOME somewhere else than in the fixture HOME. */
  home?: string;
  /** The worker compiles its own helper, as on a first start. */
  firstStart?: boolean;
  /** Another copy of the worker than this checkout's. */
  installation?: string;
  /** Another build of `caper-sys` than the one that the worker would compile. */
  helper?: string;
}

export async function startRig(setup: Setup, { config, home, firstStart, installation, helper }: RigOptions = {}) {
  const folder = tempFolder("rig");
  const rig = new Rig(setup, folder, installation ?? (await thisInstallation()));
  rig.home = home ?? rig.home;
  for (const path of [rig.home, rig.userHome]) mkdirSync(path, { recursive: true });
  const identity = '[user]\nname = Developer\nemail = developer@example.test\n[protocol "file"]\nallow = always\n';
  writeFiles(rig.userHome, { ".gitconfig": identity, ".bashrc": "# Fixture\n" });
  if (config) writeFiles(rig.home, { "worker.json": JSON.stringify(config) });
  if (setup.runtime === "docker") rig.env.DOCKER_HOST = await shareEngine(join(folder, "docker.sock"));
  if (!firstStart) await provideHelper(rig.home, setup.runtime, helper);
  for (const path of [folder, rig.home]) rig.own(path);
  await rig.start();
  onCleanUp(() => rig.stop());
  return rig;
}

/** A folder on another file system than the fixtures'. */
export function folderInMemory() {
  const folder = mkdtempSync("/dev/shm/caper-test-");
  onCleanUp(() => execFileSync("sh", ["-c", 'chmod -R u+rwX "$0"; rm -rf "$0"', folder]));
  return folder;
}

export function read(...path: string[]) {
  return readFileSync(join(...path), "utf8");
}
