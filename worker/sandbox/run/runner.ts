import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, readSync } from "node:fs";
import { Socket } from "node:net";
import type { System } from "@/worker/sandbox/layers/system";

/** All reads share it. With a buffer for each, a large output leaves glibc holding tens of megabytes for good. */
const READ_BUFFER = Buffer.allocUnsafeSlow(64 * 1024);

/** A `caper-sys run` process, whose standard streams become the command's. */
export interface Runner {
  child: ChildProcess;
  input: Socket;
  /** Resolves once no process can write output any more. */
  outputEnded: Promise<unknown>;
}

/** The chunk is good only until the call returns. */
type OnChunk = (chunk: Buffer) => void;

async function readToEnd(fd: number, onChunk: OnChunk): Promise<void> {
  function take(length: number): boolean {
    onChunk(READ_BUFFER.subarray(0, length));
    return length > 0;
  }
  const options = { fd, allowHalfOpen: true, onread: { buffer: READ_BUFFER, callback: take } };
  const socket = new Socket(options).resume();
  try {
    await once(socket, "end");
    // Node 20 takes a short read after the last writer has gone for the end, but a pipe in packet mode may hold more.
    while (take(readSync(fd, READ_BUFFER)));
  } finally {
    socket.destroy();
  }
}

export function startRunner(system: System, onStdout: OnChunk, onStderr: OnChunk): Runner {
  const [stdin, stdout, stderr] = [system.openPipe(), system.openPipe(), system.openPipe()];
  const theirs = [stdin.reading, stdout.writing, stderr.writing];
  try {
    return {
      outputEnded: Promise.all([readToEnd(stdout.reading, onStdout), readToEnd(stderr.reading, onStderr)]),
      // A command need not read its input.
      input: new Socket({ fd: stdin.writing, readable: false }).on("error", () => {}),
      child: spawn(system.program, ["run"], { stdio: [...theirs, "pipe"] }),
    };
  } finally {
    for (const fd of theirs) closeSync(fd);
  }
}
