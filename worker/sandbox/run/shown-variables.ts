import { type SecretVariable, secretVariablesIn } from "@/lib/domain/secrets/secret-variables";
import { readWhole } from "@/worker/sandbox/report/content";
import type { SnapshotView } from "@/worker/sandbox/report/observation";
import { encodedForms } from "@/worker/sandbox/report/secrets/encoded-forms";
import type { Trace } from "./trace";

/** The report searches all that is kept of the output, and every file. These bound the search while the command runs. */
const MAX_OUTPUT_BYTES = 8 * 1024 * 1024;
const MAX_FILES = 500;
const MAX_FILE_BYTES = 1024 * 1024;
const INSTALLED = /\/(?:node_modules|site-packages|\.git|\.cache|\.npm|\.cargo|pkg\/mod)\//;

/** Every command has its secret variables, so one counts as read only once its value has shown somewhere. */
export class ShownVariables {
  readonly all: SecretVariable[];
  private readonly unshown: Map<SecretVariable, Buffer[]>;
  private readonly written: string[] = [];
  private readonly watchOutput = this.watchStream();
  private outputBytes = 0;
  private processesSeen = 0;

  constructor(
    env: Record<string, string>,
    private readonly trace: Trace,
    private readonly view: SnapshotView,
  ) {
    this.all = secretVariablesIn(env);
    const followed = this.all.filter(({ isWeak }) => !isWeak);
    this.unshown = new Map(followed.map((variable) => [variable, encodedForms(variable.value)]));
  }

  see(bytes: Buffer): void {
    for (const [variable, forms] of this.unshown)
      if (forms.some((form) => bytes.includes(form))) this.unshown.delete(variable);
  }

  /** Gives a `see` for a stream, in which a value can be split between two chunks. */
  private watchStream(): (chunk: Buffer) => void {
    let tail = Buffer.alloc(0);
    return (chunk) => {
      if (this.unshown.size === 0) return;
      const overlap = Math.max(...[...this.unshown.values()].flat().map(({ length }) => length));
      const joined = Buffer.concat([tail, chunk]);
      this.see(joined);
      tail = joined.subarray(-overlap);
    };
  }

  seeOutput(chunk: Buffer): void {
    if (this.outputBytes < MAX_OUTPUT_BYTES) this.watchOutput(chunk);
    this.outputBytes += chunk.length;
  }

  noteWritten(path: string): void {
    if (this.unshown.size > 0 && this.written.length < MAX_FILES && !INSTALLED.test(path)) this.written.push(path);
  }

  seeWrittenFiles(): void {
    for (const path of this.unshown.size > 0 ? this.written : []) {
      this.see(readWhole(this.view.after(path), MAX_FILE_BYTES) ?? Buffer.of());
    }
  }

  /** A program's arguments count too, since they are all that shows of what it sends inside TLS. */
  shown(): SecretVariable[] {
    const { processes } = this.trace;
    if (this.unshown.size > 0)
      this.see(
        Buffer.from(
          processes
            .slice(this.processesSeen)
            .flatMap(({ args }) => args)
            .join("\0"),
        ),
      );
    this.processesSeen = processes.length;
    return this.all.filter((variable) => !variable.isWeak && !this.unshown.has(variable));
  }
}
