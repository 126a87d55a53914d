import { hostname } from "node:os";
import type { Readable, Writable } from "node:stream";
import { sha256 } from "@/lib/domain/common/sha256";
import type { Limits, SandboxSpec, StoreSpec } from "@/worker/channel/messages";

export type RuntimeName = "docker" | "local";

export interface LaunchRequest {
  /** Unique to the sandbox. */
  key: string;
  /** Where its layers go. Paths here are the worker's. */
  state: string;
  /** The folders that the supervisor must reach, the workspace first. */
  folders: string[];
  image?: string;
  limits: Limits;
}

export interface Launched {
  input: Readable;
  output: Writable;
  store: StoreSpec;
  root: SandboxSpec["root"];
  seesMachine: boolean;
  /** Paths of the root filesystem that are the runtime's own. */
  hidden: string[];
  /** What the root filesystem's programs expect, such as PATH. */
  env: Record<string, string>;
  /** Where the supervisor finds one of the request's folders. */
  locate(folder: string): string;
  /** Ends it at once, as a crash would. */
  kill(): Promise<void>;
  /** Resolves, with the end of what it wrote to stderr, once it is gone. */
  ended: Promise<string>;
}

/** Starts supervisors. Everything after that is the same for both runtimes. */
export interface Runtime {
  name: RuntimeName;
  /** Which engine, for people. */
  engine?: string;
  /** Its supervisors have the machine's files at their own paths. */
  seesMachine: boolean;
  launch(request: LaunchRequest): Promise<Launched>;
  /** Removes what an earlier worker with this CAPER_HOME left running. */
  reapOrphans(): Promise<void>;
  /** Removes what the runtime itself stores for a sandbox. */
  forget(key: string): Promise<void>;
}

/** The supervisor is privileged, so it never takes a program from a folder that a workspace could supply. */
export const SUPERVISOR_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

const MAX_ERROR_CHARACTERS = 2000;

export function keepTail(text: string, chunk: Buffer): string {
  return (text + chunk.toString()).slice(-MAX_ERROR_CHARACTERS);
}

/** A session's hard limits leave room for its supervisor, and for the watchdog to notice first. */
export function sessionCaps({ memoryBytes, processes }: Limits): { memoryBytes: number; processes: number } {
  return { memoryBytes: memoryBytes + 1024 * 1024 * 1024, processes: processes + 256 };
}

/** Tells this installation's containers and cgroups from another's. */
export function installationId(home: string): string {
  return sha256(`${hostname()}:${home}`).slice(0, 12);
}
