import { type ApplyPatchOperation, type ApplyPatchResult, applyDiff, type Editor } from "@openai/agents";
import { messageOf } from "@/lib/domain/common/errors";
import type { FileChange } from "@/lib/domain/tool-call";
import { AgentFiles } from "../agent-files";
import { type AgentOptions, AgentSession } from "../agent-session";

type Operation<Type> = Extract<ApplyPatchOperation, { type: Type }>;

const BOM = "\uFEFF";

/** The agent cannot see a byte order mark, so its diff has none. */
function patched(text: string, diff: string): string {
  return text.startsWith(BOM) ? BOM + applyDiff(text.slice(1), diff.replace(BOM, "")) : applyDiff(text, diff);
}

/** An editor for the OpenAI Agents SDK: `applyPatchTool({ editor })`. A `CaperShell` has one in its own session. */
export class CaperEditor implements Editor {
  private readonly files: AgentFiles;

  /** `allowed` gives the path to change, or throws. */
  constructor(
    options: AgentOptions | AgentSession = {},
    private readonly allowed: (path: string) => string = (path) => path,
  ) {
    this.files = new AgentFiles(options instanceof AgentSession ? options : new AgentSession(options));
  }

  createFile({ path, diff }: Operation<"create_file">): Promise<ApplyPatchResult> {
    return this.apply(path, `Created ${path}`, async (file) => [
      this.files.writing(file, applyDiff("", diff, "create"), null),
    ]);
  }

  updateFile({ path, diff, moveTo }: Operation<"update_file">): Promise<ApplyPatchResult> {
    return this.apply(path, `Updated ${path}${moveTo ? `, and moved it to ${moveTo}` : ""}`, async (file) => {
      const target = this.files.absolute(this.allowed(moveTo || path));
      const { text, before } = await this.files.original(file);
      const content = patched(text, diff);
      if (target === this.files.absolute(file)) return [this.files.writing(file, content, before)];
      return [this.files.writing(target, content), this.files.deleting(file, before)];
    });
  }

  deleteFile({ path }: Operation<"delete_file">): Promise<ApplyPatchResult> {
    return this.apply(path, `Deleted ${path}`, async (file) => [this.files.deleting(file)]);
  }

  private async apply(
    path: string,
    output: string,
    changesTo: (file: string) => Promise<FileChange[]>,
  ): Promise<ApplyPatchResult> {
    try {
      const said = await this.files.change("apply_patch", path, await changesTo(this.allowed(path)));
      return { status: "completed", output: `${output}\n${said}`.trim() };
    } catch (error) {
      return { status: "failed", output: messageOf(error) };
    }
  }
}
