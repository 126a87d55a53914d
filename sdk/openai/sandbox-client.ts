import {
  Manifest,
  normalizeSandboxClientCreateArgs,
  type SandboxClient,
  type SandboxClientCreateArgs,
  type SandboxClientOptions,
} from "@openai/agents/sandbox";
import { type AgentOptions, AgentSession } from "../agent-session";
import { folderOn } from "../client";
import { CaperError } from "../errors";
import { CaperSandboxSession, type CaperSandboxState, checkEntry } from "./sandbox-session";

function refuse(message: string): never {
  throw new CaperError(message, "invalid-request");
}

/** Runs a `SandboxAgent` in a real folder: `run(agent, task, { sandbox: { client: new CaperSandboxClient({ task }) } })`. */
export class CaperSandboxClient implements SandboxClient<SandboxClientOptions, CaperSandboxState> {
  readonly backendId = "caper";

  constructor(private readonly options: AgentOptions = {}) {}

  async create(args?: SandboxClientCreateArgs | Manifest): Promise<CaperSandboxSession> {
    const { manifest, snapshot } = normalizeSandboxClientCreateArgs(args);
    if (snapshot && snapshot.type !== "noop") refuse("Caper works in a real folder, and takes no snapshot of it.");
    for (const { logicalPath, entry } of manifest.iterEntries()) checkEntry(logicalPath, entry);
    const session = await this.open(this.resolveTrustedManifestForResume(manifest), this.options.session);
    for (const [path, entry] of Object.entries(manifest.entries)) await session.materializeEntry({ path, entry });
    return session;
  }

  /** A run that was interrupted goes on in its session, and its manifest's files stay as the agent left them. */
  resume({ manifest, session }: CaperSandboxState): Promise<CaperSandboxSession> {
    return this.open(this.resolveTrustedManifestForResume(manifest), session);
  }

  async serializeSessionState({ session }: CaperSandboxState): Promise<Record<string, unknown>> {
    return { session };
  }

  async deserializeSessionState({ session, manifest }: Record<string, unknown>): Promise<CaperSandboxState> {
    const { root, environment, extraPathGrants } = manifest as Manifest;
    return { session: String(session), manifest: new Manifest({ root, environment, extraPathGrants }) };
  }

  /** The root is `cwd`, or else one that the manifest names, or else the current folder. */
  resolveTrustedManifestForResume(manifest: Manifest): Manifest {
    const named = manifest.root === new Manifest().root ? undefined : manifest.root;
    return new Manifest({ ...manifest, root: folderOn({ ...this.options, cwd: this.options.cwd ?? named }) });
  }

  private async open(manifest: Manifest, session: string | undefined): Promise<CaperSandboxSession> {
    if (manifest.users.length + manifest.groups.length > 0)
      refuse("Caper runs commands as the workspace's owner. Leave out runAs, and the manifest's users and groups.");
    const variables = await manifest.resolveEnvironment();
    const hasVariables = Object.keys(variables).length > 0;
    if (hasVariables && this.options.worker)
      refuse("A manifest's variables do not reach a named worker. Set them under env in its worker.json.");
    const options = { ...this.options, cwd: manifest.root, session };
    return new CaperSandboxSession(new AgentSession(options, hasVariables ? variables : undefined), manifest);
  }
}
