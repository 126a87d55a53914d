import { writeFileSync } from "node:fs";
import { Socket } from "node:net";
import type { Writable } from "node:stream";

/** Node takes a short write to a file for a whole one, so a disk that fills would cut the output unnoticed. */
function writeWholly(stream: Writable, descriptor: number): void {
  stream._write = (chunk: Buffer, _encoding, done): void => {
    try {
      writeFileSync(descriptor, chunk);
    } catch (error) {
      done(error as Error);
      return;
    }
    done();
  };
}

/**
 * Lets this process outlive failed writes to stdout and stderr; later writes are tried afresh. Unheard, a failure is an
 * uncaught exception, which ends the process or, where a handler prints it, fails again without end.
 */
export function surviveFailedOutput(onStdoutFailure: (error: Error) => void = () => undefined): void {
  for (const stream of [process.stdout, process.stderr]) {
    const { fd } = stream;
    if (!(stream instanceof Socket)) writeWholly(stream, fd);
  }
  process.stdout.on("error", onStdoutFailure);
  process.stderr.on("error", () => undefined);
}
