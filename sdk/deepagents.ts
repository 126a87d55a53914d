import { dirname } from "node:path";
import {
  BaseSandbox,
  type EditResult,
  type ExecuteResponse,
  type FileDownloadResponse,
  type FileOperationError,
  type FileUploadResponse,
  type WriteResult,
} from "deepagents";
import { type AgentOptions, AgentSession } from "./agent-session";
import { stderrWithMessages } from "./outcome";
import { quote } from "./shell-quote";

export type { AgentOptions };

const CUT_MARKER = /^\[caper: \d+ bytes cut\]$/m;
const FILE_ERRORS: Record<number, FileOperationError> = { 3: "file_not_found", 4: "is_directory" };

/** A backend for LangChain's deepagents. Its commands, and its file tools' reads and writes, all go through Caper. */
export class CaperSandbox extends BaseSandbox {
  readonly id: string;
  private readonly session: AgentSession;
  /** The library's file errors are bare codes, so the reason for each path's last refusal waits here. */
  private readonly refusals = new Map<string, string>();

  constructor(options: AgentOptions = {}) {
    super();
    this.session = new AgentSession(options);
    this.id = this.session.name;
  }

  async execute(command: string): Promise<ExecuteResponse> {
    const result = await this.session.run(command);
    // The library parses this output for its file tools, so a command that went well gets no words of Caper's.
    const wentWell = result.command?.state === "committed" && !result.command.timedOut && !result.command.comment;
    const output = result.stdout.toString() + stderrWithMessages(wentWell ? { ...result, messages: [] } : result);
    return {
      output,
      exitCode: result.exitCode,
      truncated: CUT_MARKER.test(output),
    };
  }

  async uploadFiles(files: [string, Uint8Array][]): Promise<FileUploadResponse[]> {
    const responses: FileUploadResponse[] = [];
    for (const [path, stdin] of files) {
      const script = `test ! -d ${quote(path)} || exit 4; mkdir -p -- ${quote(dirname(path))} && cat > ${quote(path)}`;
      const result = await this.session.run(script, { stdin });
      responses.push({
        path,
        error: result.exitCode === 0 ? null : this.refuse(path, result.exitCode, stderrWithMessages(result)),
      });
    }
    return responses;
  }

  async downloadFiles(paths: string[]): Promise<FileDownloadResponse[]> {
    const responses: FileDownloadResponse[] = [];
    for (const path of paths) {
      const file = quote(path);
      const result = await this.session.run(
        `test -e ${file} || exit 3; test ! -d ${file} || exit 4; wc -c < ${file} >&2 && cat -- ${file}`,
      );
      // An edit writes back what it read, so a masked or shortened copy would destroy part of the file.
      const isWhole = result.command?.masked === 0 && Number(result.stderr) === result.stdout.length;
      if (result.exitCode === 0 && isWhole) {
        responses.push({ path, content: new Uint8Array(result.stdout), error: null });
      } else {
        const reason =
          result.exitCode === 0
            ? "The file holds a secret, or is too large, so change it with a command."
            : stderrWithMessages(result);
        responses.push({ path, content: null, error: this.refuse(path, result.exitCode, reason) });
      }
    }
    return responses;
  }

  override write(path: string, content: string): Promise<WriteResult> {
    return this.explained(path, () => super.write(path, content));
  }

  override edit(path: string, oldText: string, newText: string, replaceAll?: boolean): Promise<EditResult> {
    return this.explained(path, () => super.edit(path, oldText, newText, replaceAll));
  }

  private refuse(path: string, exitCode: number, reason: string): FileOperationError {
    if (reason) this.refusals.set(path, reason.trim());
    return FILE_ERRORS[exitCode] ?? "permission_denied";
  }

  private async explained<Result extends { error?: string }>(
    path: string,
    work: () => Promise<Result>,
  ): Promise<Result> {
    this.refusals.delete(path);
    const result = await work();
    const reason = this.refusals.get(path);
    return result.error && reason ? { ...result, error: `${path} was not changed. ${reason}` } : result;
  }
}
