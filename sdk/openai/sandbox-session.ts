import { extname, join } from "node:path";
import type { Editor, ToolOutputImage } from "@openai/agents";
import {
  type Entry,
  type ExecCommandArgs,
  type ListDirectoryArgs,
  type Manifest,
  type MaterializeEntryArgs,
  Permissions,
  type ReadFileArgs,
  type SandboxDirectoryEntry,
  type SandboxExecResult,
  type SandboxSession,
  type SandboxSessionState,
  SandboxWorkspaceReadNotFoundError,
  type ViewImageArgs,
  WorkspacePathPolicy,
} from "@openai/agents/sandbox";
import { AgentFiles, FileError } from "../agent-files";
import { type AgentResult, type AgentSession, isCommitted } from "../agent-session";
import { CaperError } from "../errors";
import { stderrWithMessages } from "../outcome";
import { commandLine, quote } from "../shell-quote";
import { CaperEditor } from "./editor";

export interface CaperSandboxState extends SandboxSessionState {
  session: string;
}

const CHARACTERS_PER_TOKEN = 4;
const IMAGE_TYPES: Record<string, string> = {
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".gif": "image/gif",
  ".webp": "image/webp",
};
const ENTRY_TYPES: Record<string, SandboxDirectoryEntry["type"]> = { f: "file", d: "dir" };

/** Keeps both ends, since errors and Caper's messages come last. */
function shortened(text: string, tokens = Infinity): string {
  const half = (tokens * CHARACTERS_PER_TOKEN) / 2;
  if (text.length <= 2 * half) return text;
  return `${text.slice(0, half)}\n[${text.length - 2 * half} characters left out]\n${text.slice(-half)}`.replace(
    /\p{Cs}/gu,
    "",
  );
}

export function checkEntry(path: string, { type }: Entry): void {
  if (type === "file" || type === "dir") return;
  throw new CaperError(
    `The manifest's entry ${path} is a ${type}. Caper works in a folder that is already on the worker's machine: give that as cwd, and only files and folders as entries.`,
    "invalid-request",
  );
}

/** The workspace is a real folder, so there is nothing to start, snapshot or delete. */
export class CaperSandboxSession implements SandboxSession<CaperSandboxState> {
  readonly state: CaperSandboxState;
  private readonly files: AgentFiles;

  constructor(
    private readonly session: AgentSession,
    manifest: Manifest,
  ) {
    this.state = { manifest, session: session.name };
    this.files = new AgentFiles(session);
  }

  /** Waits for the verdict. Output comes only after it, so there is nothing to yield sooner. */
  async exec({ cmd, workdir, shell, maxOutputTokens }: ExecCommandArgs): Promise<SandboxExecResult> {
    const started = performance.now();
    const move = workdir?.trim() ? `cd ${quote(this.allowed(workdir))} || exit\n` : "";
    const isOwnShell = !shell || /(^|\/)(ba)?sh$/.test(shell);
    const result = await this.session.run(move + (isOwnShell ? cmd : commandLine([shell, "-c", cmd])));
    const [stdout, stderr] = [result.stdout.toString(), stderrWithMessages(result)];
    const output = shortened(stdout + stderr, isCommitted(result) ? maxOutputTokens : undefined);
    return { output, stdout, stderr, exitCode: result.exitCode, wallTimeSeconds: (performance.now() - started) / 1000 };
  }

  async execCommand(args: ExecCommandArgs): Promise<string> {
    const { exitCode, output } = await this.exec(args);
    // The library's memory capability parses these words.
    return `Process exited with code ${exitCode}\nOutput:\n${output}`;
  }

  createEditor(): Editor {
    return new CaperEditor(this.session, (path) => this.allowed(path, true));
  }

  async readFile({ path, maxBytes }: ReadFileArgs): Promise<Uint8Array<ArrayBuffer>> {
    try {
      return new Uint8Array((await this.files.read(this.allowed(path))).bytes.subarray(0, maxBytes));
    } catch (error) {
      const isMissing = error instanceof FileError && error.problem === "file_not_found";
      throw isMissing ? new SandboxWorkspaceReadNotFoundError(error.message) : error;
    }
  }

  async viewImage({ path }: ViewImageArgs): Promise<ToolOutputImage> {
    const mediaType = IMAGE_TYPES[extname(path).toLowerCase()];
    if (!mediaType) throw new FileError(`${path} is not named as a PNG, JPEG, GIF or WebP image.`);
    return { type: "image", image: { data: await this.readFile({ path }), mediaType } };
  }

  async listDir({ path }: ListDirectoryArgs): Promise<SandboxDirectoryEntry[]> {
    const folder = quote(this.allowed(path));
    const script = `test -d ${folder} || exit 3; find ${folder}/ -mindepth 1 -maxdepth 1 -printf '%y%f\\0'`;
    const { exitCode, stdout } = await this.checked(script, 3);
    if (exitCode === 3) throw new SandboxWorkspaceReadNotFoundError(`${path} is not a folder.`);
    const records = stdout.toString().split("\0").slice(0, -1);
    return records.map((record) => {
      const name = record.slice(1);
      return { name, path: join(path, name), type: ENTRY_TYPES[record.charAt(0)] ?? "other" };
    });
  }

  async pathExists(path: string): Promise<boolean> {
    return (await this.checked(`test -e ${quote(this.allowed(path))}`, 1)).exitCode === 0;
  }

  async directoryExists(path: string): Promise<boolean> {
    return (await this.checked(`test -d ${quote(this.allowed(path))}`, 1)).exitCode === 0;
  }

  async materializeEntry({ path, entry }: MaterializeEntryArgs): Promise<void> {
    checkEntry(path, entry);
    const target = this.allowed(path, true);
    if (entry.type === "file") await this.files.overwrite("manifest", target, entry.content);
    if (entry.type === "dir") {
      await this.checked(`mkdir -p ${quote(target)}`);
      for (const [name, child] of Object.entries(entry.children ?? {}))
        await this.materializeEntry({ path: join(path, name), entry: child });
    }
    if (entry.permissions === undefined) return;
    const mode = new Permissions(entry.permissions).toMode() & 0o777;
    await this.checked(`chmod ${mode.toString(8)} ${quote(target)}`);
  }

  private allowed(path: string, forWrite = false): string {
    const { root, extraPathGrants } = this.state.manifest;
    return new WorkspacePathPolicy({ root, extraPathGrants }).resolve(path, { forWrite }).path;
  }

  /** Throws unless the script exits with 0 or `alsoFine`. */
  private async checked(script: string, alsoFine = 0): Promise<AgentResult> {
    const result = await this.session.run(script);
    if (result.exitCode !== 0 && result.exitCode !== alsoFine) throw new FileError(stderrWithMessages(result).trim());
    return result;
  }
}
