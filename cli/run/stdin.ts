import { fstatSync, readdirSync, readlinkSync } from "node:fs";
import { processIdentity } from "@/lib/machine/processes";
import { tell } from "../terminal";

const MAX_BYTES = 16 * 1024 * 1024;
/** A program that passes input writes it as it starts Caper, so it is there long before this has passed. */
const IDLE_MS = process.platform === "linux" ? 5 : 500;
const HINT_MS = 5000;
/** The commands of a pipeline start within this many clock ticks (hundredths of a second) of each other. */
const PIPELINE_TICKS = 200;

function startedAt(pid: number): number {
  return Number(processIdentity(pid)?.split(" ")[1]);
}

/** Whether stdin is the output of an earlier command in a shell pipeline, which may be slow to write. */
function isInPipeline(): boolean {
  const stdin = fstatSync(0);
  if (process.platform !== "linux" || !stdin.isFIFO()) return false;
  if (!readlinkSync("/proc/self/fd/0").startsWith("pipe:")) return true;
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .some((pid) => {
      try {
        const writes = readlinkSync(`/proc/${pid}/fd/1`) === `pipe:[${stdin.ino}]`;
        return writes && startedAt(Number(pid)) > startedAt(process.pid) - PIPELINE_TICKS;
      } catch {
        return false;
      }
    });
}

/**
 * A command's input is sent with it, so it is read to its end first. Test runners and agents often leave an idle pipe
 * on stdin for ever, so unless `required` is set, a pipe that is empty and not part of a pipeline counts as no input.
 */
export function readInput(required: boolean): Promise<Buffer | undefined> {
  const kind = fstatSync(0);
  if (!required && (kind.isCharacterDevice() || kind.isDirectory())) return Promise.resolve(undefined);
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const hint = setTimeout(() => tell("waiting for standard input to end (--no-stdin runs without it)"), HINT_MS);
    const finish = (): void => {
      clearTimeout(hint);
      clearTimeout(idle);
      process.stdin.removeAllListeners("data").removeAllListeners("end");
      resolve(size > 0 ? Buffer.concat(chunks) : undefined);
    };
    const giveUpIfIdle = (): void => {
      if (size > 0 || required || kind.isFile() || isInPipeline()) return;
      // Its writer may have written and left during that search, so the pipe gets one more turn.
      setImmediate(() => {
        if (size > 0) return;
        finish();
        process.stdin.once("data", () =>
          tell("input came after the command had started, and was not passed on; --stdin waits for it"),
        );
      });
    };
    const idle = setTimeout(giveUpIfIdle, IDLE_MS);
    process.stdin.on("end", finish).on("error", reject);
    process.stdin.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= MAX_BYTES) chunks.push(chunk);
      else
        reject(
          new Error(
            "Standard input is larger than 16 MiB. Put it in a file in the workspace, and read that. Nothing ran.",
          ),
        );
    });
  });
}
