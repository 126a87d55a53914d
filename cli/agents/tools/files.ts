import { isUtf8 } from "node:buffer";
import { lstatSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { sha256 } from "@/lib/domain/common/sha256";
import type { FileChange } from "@/lib/domain/tool-call";
import { Refusal } from "./action";
import { editedPath, realPath } from "./paths";
import { refuseHidden, secretText } from "./reads";

/** The API's limit for one edit. */
const MAX_BYTES = 16 * 1024 * 1024;
const BYTE_ORDER_MARK = "\uFEFF";

/** A file as it is now, from which a tool's change is worked out. */
export class EditedFile {
  private readonly named: string;
  readonly path: string;
  private readonly bytes: Buffer | undefined;

  constructor(given: string, cwd: string) {
    this.named = editedPath(given, cwd);
    refuseHidden(this.named);
    this.path = realPath(this.named);
    const stats = statSync(this.path, { throwIfNoEntry: false });
    if (stats && !stats.isFile()) throw new Refusal(`${this.named} is not a plain file. Use the shell.`);
    if (stats && stats.size > MAX_BYTES) throw new Refusal(`${this.named} is larger than 16 MiB. Use the shell.`);
    this.bytes = stats && readFileSync(this.path);
  }

  get exists(): boolean {
    return this.bytes !== undefined;
  }

  get hasCrlf(): boolean {
    return this.bytes?.includes("\r\n") ?? false;
  }

  /** For a change to a part of it. Tools answer those with the lines around, so this counts as reading. */
  text(): string {
    if (!this.bytes) throw new Refusal(`${this.named} does not exist.`);
    if (secretText(this.named, this.path) !== undefined) {
      const reason = `${this.named} holds secrets, which this tool would show. Change it in the shell, with \`sed -i\` or \`>>\`.`;
      throw new Refusal(reason, { path: this.named, holds: "secrets" });
    }
    this.refuseOtherEncodings();
    return this.bytes.toString();
  }

  /** For tools that carry a file's byte order mark over to its new content. */
  withItsMark(content: string): string {
    this.refuseOtherEncodings();
    const hasMark = this.bytes?.toString("utf8", 0, 3) === BYTE_ORDER_MARK;
    return hasMark && !content.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK + content : content;
  }

  write(content: string): FileChange {
    const bytes = Buffer.from(content);
    if (bytes.length > MAX_BYTES)
      throw new Refusal(`The content is larger than 16 MiB. Make such a file with a command.`);
    return { kind: "write", path: this.path, contentBase64: bytes.toString("base64"), before: this.hash() };
  }

  /** Removing a link leaves its target. */
  remove(): FileChange {
    if (lstatSync(this.named, { throwIfNoEntry: false })?.isSymbolicLink()) {
      return { kind: "delete", path: join(realPath(dirname(this.named)), basename(this.named)) };
    }
    if (!this.bytes) throw new Refusal(`${this.named} does not exist.`);
    return { kind: "delete", path: this.path, before: this.hash() };
  }

  private hash(): string | null {
    return this.bytes ? sha256(this.bytes) : null;
  }

  private refuseOtherEncodings(): void {
    if (this.bytes && !isUtf8(this.bytes)) {
      throw new Refusal(
        `${this.named} is not UTF-8 text, so Caper cannot tell what this tool would write. Use the shell.`,
      );
    }
  }
}
