import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { errorCode } from "@/lib/domain/common/errors";
import { stopChild } from "@/lib/machine/processes";
import { tell } from "../terminal";

const STOP_GRACE_MS = 10_000;

/** Runs a program with this process's terminal, and gives its exit code as a shell would. `stop` names a signal for it. */
export async function runProgram([program = "", ...args]: string[], stop: AbortSignal): Promise<number> {
  const child = spawn(program, args, { stdio: "inherit" });
  const end = (): void => void stopChild(child, stop.reason, STOP_GRACE_MS);
  if (stop.aborted) end();
  stop.addEventListener("abort", end);
  try {
    const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    return code ?? 128 + constants.signals[signal];
  } catch (error) {
    const isMissing = errorCode(error) === "ENOENT";
    tell(
      `cannot start ${program}: ${isMissing ? "there is no such program. For a shell line, use sh -c" : errorCode(error)}.`,
    );
    return isMissing ? 127 : 126;
  } finally {
    stop.removeEventListener("abort", end);
  }
}
