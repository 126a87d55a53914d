import { AsyncLocalStorage } from "node:async_hooks";
import { createHash } from "node:crypto";
import {
  BaseSandbox,
  type DeleteResult,
  type EditResult,
  type ExecuteResponse,
  type FileDownloadResponse,
  type FileUploadResponse,
  type GlobResult,
  type GrepResult,
  type LsResult,
  type ReadResult,
  type WriteResult,
} from "deepagents";
import { AgentFiles, FileError, type FileProblem } from "./agent-files";
import { type AgentOptions, AgentSession, isCommitted } from "./agent-session";
import { stderrWithMessages } from "./outcome";

export type { AgentOptions };

const CUT_MARKER = /^\[caper: \d+ bytes cut\]$/m;
/** The library saves these at the root, which here is a real machine's. */
const SAVED_BY_LIBRARY = /^\/(large_tool_results|conversation_history)(\/|$)/;

/** The text around each occurrence. The agent reads lines without their endings, so it may not know of a CR. */
function splitAt(text: string, old: string, replacement: string): [parts: string[], replacement: string] {
  if (old === "") {
    if (text !== "") throw new FileError("The text to replace is empty, and the file is not.");
    return [["", ""], replacement];
  }
  const hasOnlyCrlf = text.includes("\r\n") && !/(?<!\r)\n/.test(text);
  const fitted = (part: string): string => (hasOnlyCrlf ? part.replace(/\r?\n/g, "\r\n") : part);
  return [text.split(fitted(old)), fitted(replacement)];
}

/** A backend for LangChain's deepagents. Its commands, and its file tools' reads and writes, all go through Caper. */
export class CaperSandbox extends BaseSandbox {
  readonly id: string;
  private readonly session: AgentSession;
  private readonly files: AgentFiles;
  private readonly scratch: string;
  /** The library takes any failure for a missing file or an empty result, so the true reasons are collected here. */
  private readonly reasons = new AsyncLocalStorage<string[]>();

  constructor(options: AgentOptions = {}) {
    super();
    this.session = new AgentSession(options);
    this.files = new AgentFiles(this.session);
    this.id = this.session.name;
    this.scratch = `/tmp/caper-deepagents-${createHash("sha256").update(this.id).digest("hex").slice(0, 16)}`;
  }

  async execute(command: string): Promise<ExecuteResponse> {
    const result = await this.session.run(command);
    const reasons = this.reasons.getStore();
    if (!isCommitted(result) || result.command?.timedOut) reasons?.push(stderrWithMessages(result).trim());
    // The library parses the output of its file tools' commands, so those get no words of Caper's.
    const output = result.stdout.toString() + stderrWithMessages(reasons ? { ...result, messages: [] } : result);
    return { output, exitCode: result.exitCode, truncated: CUT_MARKER.test(output) };
  }

  async uploadFiles(files: [string, Uint8Array][]): Promise<FileUploadResponse[]> {
    const responses: FileUploadResponse[] = [];
    for (const [path, content] of files) {
      if (SAVED_BY_LIBRARY.test(path)) await this.session.run(`mkdir -p -m 700 ${this.scratch}`);
      const error = await this.files
        .overwrite("write_file", this.located(path), content)
        .then(() => null, this.problemOf);
      responses.push({ path, error });
    }
    return responses;
  }

  async downloadFiles(paths: string[]): Promise<FileDownloadResponse[]> {
    const responses: FileDownloadResponse[] = [];
    for (const path of paths) {
      try {
        responses.push({
          path,
          content: new Uint8Array((await this.files.read(this.located(path))).bytes),
          error: null,
        });
      } catch (error) {
        responses.push({ path, content: null, error: this.problemOf(error) });
      }
    }
    return responses;
  }

  override edit(path: string, oldText: string, newText: string, replaceAll = false): Promise<EditResult> {
    return this.explained(async () => {
      const { text, before } = await this.files.original(this.located(path));
      const [parts, replacement] = splitAt(text, oldText, newText);
      const occurrences = parts.length - 1;
      if (occurrences === 0) return { error: `The text to replace is not in ${path}.` };
      if (occurrences > 1 && !replaceAll)
        return { error: `The text to replace is in ${path} ${occurrences} times. Give more of it, or replace all.` };
      await this.files.change("edit_file", path, [
        this.files.writing(this.located(path), parts.join(replacement), before),
      ]);
      return { path, filesUpdate: null, occurrences };
    });
  }

  override write(path: string, content: string): Promise<WriteResult> {
    return this.explained(() => super.write(path, content));
  }

  override read(path: string, offset?: number, limit?: number): Promise<ReadResult> {
    return this.explained(() => super.read(this.located(path), offset, limit));
  }

  override delete(path: string): Promise<DeleteResult> {
    return this.explained(() => super.delete(this.located(path)));
  }

  override ls(path: string): Promise<LsResult> {
    return this.explained(() => super.ls(this.located(path)));
  }

  override grep(pattern: string, path?: string, glob?: string | null, maxCount?: number | null): Promise<GrepResult> {
    return this.explained(() => super.grep(pattern, this.located(path), glob, maxCount));
  }

  override glob(pattern: string, path?: string): Promise<GlobResult> {
    return this.explained(() => super.glob(pattern, this.located(path)));
  }

  /** Without a path, the library would search the whole machine. */
  private located(path?: string): string {
    return path && SAVED_BY_LIBRARY.test(path) ? this.scratch + path : path || this.session.cwd;
  }

  private readonly problemOf = (error: unknown): FileProblem => {
    if (!(error instanceof FileError)) throw error;
    this.reasons.getStore()?.push(error.message);
    return error.problem;
  };

  private async explained<Result>(work: () => Promise<Result>): Promise<Result | { error: string }> {
    const reasons: string[] = [];
    try {
      const result = await this.reasons.run(reasons, work);
      return reasons.length > 0 ? { error: reasons.join("\n") } : result;
    } catch (error) {
      if (!(error instanceof FileError)) throw error;
      return { error: error.message };
    }
  }
}
