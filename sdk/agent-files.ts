import { createHash } from "node:crypto";
import { resolve } from "node:path";
import type { FileChange } from "@/lib/domain/tool-call";
import { type AgentResult, type AgentSession, isCommitted } from "./agent-session";
import { stderrWithMessages } from "./outcome";
import { quote } from "./shell-quote";

/** What the worker keeps of a command's output. */
const MAX_READ_BYTES = 8 * 1024 * 1024;
const MASK = "[masked]";

export type FileProblem = "file_not_found" | "is_directory" | "permission_denied";

/** Why a file was not read or changed, in words for the agent. */
export class FileError extends Error {
  override name = "FileError";

  constructor(
    message: string,
    readonly problem: FileProblem = "permission_denied",
  ) {
    super(message);
  }
}

export interface FileContent {
  bytes: Buffer;
  isMasked: boolean;
}

/** A file as an edit starts from it. `before` makes someone else's change since then a conflict. */
export interface Original {
  text: string;
  before: string;
}

function holdsSecret(path: string): FileError {
  return new FileError(
    `${path} was not changed. It holds a secret that you see only masked, so change it with a command such as sed.`,
  );
}

function failure(headline: string, result: AgentResult): FileError {
  return new FileError(`${headline} ${stderrWithMessages(result).trim()}`);
}

/** An agent's files. They may be on another machine, so nothing here touches the caller's disk. */
export class AgentFiles {
  constructor(private readonly session: AgentSession) {}

  /** A read is a command, so it is judged and its secrets are masked. */
  async read(path: string): Promise<FileContent> {
    const file = quote(this.absolute(path));
    const checks = `test -e ${file} || exit 3; test -f ${file} || exit 4; test "$(wc -c < ${file})" -gt ${MAX_READ_BYTES} && exit 5`;
    const result = await this.session.run(`${checks}; cat ${file}`);
    switch (result.exitCode) {
      case 0:
        return { bytes: result.stdout, isMasked: Boolean(result.command?.masked) && result.stdout.includes(MASK) };
      case 3:
        throw new FileError(`${path} does not exist.`, "file_not_found");
      case 4:
        throw new FileError(`${path} is a folder, or something else that is not a file.`, "is_directory");
      case 5:
        throw new FileError(`${path} is larger than 8 MiB, so work on it with a command.`);
      default:
        throw failure(`${path} was not read.`, result);
    }
  }

  /** An edit writes back what it read, so anything but an exact copy would destroy part of the file. */
  async original(path: string): Promise<Original> {
    const { bytes, isMasked } = await this.read(path);
    if (isMasked) throw holdsSecret(path);
    const text = bytes.toString();
    if (!Buffer.from(text).equals(bytes))
      throw new FileError(`${path} was not changed. It is not UTF-8 text, so change it with a command.`);
    return { text, before: createHash("sha256").update(bytes).digest("hex") };
  }

  /** Writes a file whatever it holds now, unless that would put masks in the place of its secrets. */
  async overwrite(tool: string, path: string, content: Uint8Array | string): Promise<void> {
    if (Buffer.from(content).includes(MASK)) {
      const present = await this.read(path).catch((error) => {
        if (!(error instanceof FileError && error.problem === "file_not_found")) throw error;
      });
      if (present?.isMasked) throw holdsSecret(path);
    }
    await this.change(tool, path, [this.writing(path, content)]);
  }

  /** With `before` null, there must be no such file yet. */
  writing(path: string, content: Uint8Array | string, before?: string | null): FileChange {
    return { kind: "write", path: this.absolute(path), contentBase64: Buffer.from(content).toString("base64"), before };
  }

  deleting(path: string, before?: string): FileChange {
    return { kind: "delete", path: this.absolute(path), before };
  }

  /** Gives what Caper has to say, such as a reviewer's comment. */
  async change(tool: string, path: string, changes: FileChange[]): Promise<string> {
    const result = await this.session.edit(tool, changes);
    if (isCommitted(result) && result.exitCode === 0) return stderrWithMessages(result);
    // Without an answer, only the messages can say whether it was made.
    throw failure(result.command ? `${path} was not changed.` : `${path}:`, result);
  }

  absolute(path: string): string {
    return resolve(this.session.cwd, path);
  }
}
