import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sha256 } from "@/lib/domain/common/sha256";
import { type Report, reportSchema } from "@/lib/domain/report";
import type { ReportUpload } from "@/lib/domain/worker-protocol";
import type { StepResult } from "@/lib/eval/sandbox";
import { limitsOf, parseConfig } from "./config";
import { serveGate } from "./gate/worker-gate";
import { dockerOnImage } from "./runtimes/docker-on-image";
import { requireEngine } from "./runtimes/engine";
import type { Runtime } from "./runtimes/runtime";
import { baseEnvironment } from "./sessions/environment";
import { Link } from "./sessions/link";

const DEFAULT_TIMEOUT_MS = 60_000;

export interface DisposableCommand {
  command: string;
  task?: string | null;
  stdin?: Buffer;
  timeoutMs?: number;
  byPerson?: boolean;
}

function fromUpload({ report, stdoutBase64, stderrBase64 }: ReportUpload): StepResult {
  const parsed: Report = reportSchema.parse(JSON.parse(report));
  return { report: parsed, stdout: Buffer.from(stdoutBase64, "base64"), stderr: Buffer.from(stderrBase64, "base64") };
}

/** The production sandbox around a workspace that is made for it and thrown away with it. It has no network. */
export class DisposableSandbox {
  private cwd: string | undefined;

  private constructor(
    private readonly link: Link,
    private readonly runtime: Runtime,
    private readonly key: string,
    private readonly folder: string,
  ) {}

  static async open(runtime: Runtime, parent: string): Promise<DisposableSandbox> {
    const folder = realpathSync(mkdtempSync(join(parent, "caper-disposable-")));
    const key = randomUUID().slice(0, 18);
    const limits = limitsOf(parseConfig({}));
    const link = new Link(await runtime.launch({ key, state: join(folder, "state"), folders: [], limits }));
    const sandbox = new DisposableSandbox(link, runtime, key, folder);
    serveGate(link.channel, { refuseAll: true });
    link.channel.handle("fileUsers", () => []);
    link.channel.handle("progress", () => {});
    await link
      .call("start", link.launched.store)
      .catch((error: unknown) => sandbox.close().then(() => Promise.reject(error)));
    return sandbox;
  }

  /** Starts afresh, with an empty workspace at `cwd`. */
  async reset({ home, cwd }: { home: string; cwd: string }): Promise<void> {
    const { launched } = this.link;
    await this.link.call("wipe", { commands: true });
    const user = { name: "root", home };
    const source = `${launched.store.state}/commands/workspace`;
    this.cwd = cwd;
    await this.link.call("open", {
      root: launched.root,
      seesMachine: launched.seesMachine,
      workspace: cwd,
      real: [{ target: cwd, source }],
      disposable: true,
      shown: [],
      hidden: [...launched.hidden, this.folder],
      protectedPaths: [],
      files: [],
      user: { ...user, groups: [], umask: 0o022 },
      env: baseEnvironment(launched, user),
      limits: limitsOf(parseConfig({})),
    });
  }

  /** Runs a command and commits it unjudged. */
  async prepare(command: DisposableCommand): Promise<StepResult> {
    return this.execute(command, async (id, { report }) => {
      const { outcome } = await this.link.call("commit", {
        id,
        reportHash: sha256(report),
      });
      if (outcome.kind !== "committed")
        throw new Error(`a set-up step could not be committed: ${JSON.stringify(outcome)}`);
    });
  }

  /** Runs a command and throws its changes away. */
  async run(command: DisposableCommand): Promise<StepResult> {
    return this.execute(command, async () => {});
  }

  async close(): Promise<void> {
    await this.link.call("wipe", { commands: true }).catch(() => {});
    await this.link.close();
    await this.runtime.forget(this.key);
    rmSync(this.folder, { recursive: true, force: true });
  }

  private async execute(
    { command, task = null, stdin, byPerson, timeoutMs = DEFAULT_TIMEOUT_MS }: DisposableCommand,
    settle: (id: string, upload: ReportUpload) => Promise<void>,
  ): Promise<StepResult> {
    const { cwd } = this;
    if (!cwd) throw new Error("reset the sandbox before its first command");
    const id = randomUUID();
    try {
      const request = {
        id,
        command,
        task,
        byPerson,
        cwd,
        calledFrom: cwd,
        env: {},
        timeoutMs,
        stdinBase64: stdin?.toString("base64"),
        background: false,
      };
      const upload = await this.link.call("run", request);
      await settle(id, upload);
      return fromUpload(upload);
    } finally {
      await this.link.call("drop", { ids: [id] });
    }
  }
}

/** For cases that name absolute paths, so always on an image. `home` is CAPER_HOME, which keeps the compiled helper. */
export async function openDisposableSandbox(
  home: string,
  onProgress: (message: string) => void = () => {},
): Promise<DisposableSandbox> {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  return DisposableSandbox.open(await dockerOnImage(await requireEngine(), realpathSync(home), onProgress), tmpdir());
}
