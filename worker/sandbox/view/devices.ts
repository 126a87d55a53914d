import { chmodSync, copyFileSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import type { System } from "@/worker/sandbox/layers/system";
import { PROFILE } from "@/worker/sandbox/run/shell-state";

export const RELAY_PATH = "/dev/caper/caper-sys";
export const PROFILE_PATH = "/dev/caper/profile";

const DEVICES = ["null", "zero", "full", "random", "urandom", "tty"];
const LINKS = {
  fd: "/proc/self/fd",
  stdin: "/proc/self/fd/0",
  stdout: "/proc/self/fd/1",
  stderr: "/proc/self/fd/2",
  ptmx: "pts/ptmx",
};

/** Builds the `/dev` that every command gets a read-only view of. Read-only, or root could chmod the host's devices. */
export function prepareDevices(system: System, folder: string): void {
  for (const name of ["caper", "pts", "shm"]) mkdirSync(`${folder}/${name}`, { recursive: true });
  for (const name of DEVICES) {
    writeFileSync(`${folder}/${name}`, "");
    system.call("bind-read-only", `/dev/${name}`, `${folder}/${name}`);
  }
  for (const [name, target] of Object.entries(LINKS)) symlinkSync(target, `${folder}/${name}`);
  copyFileSync(system.program, `${folder}/caper/caper-sys`);
  writeFileSync(`${folder}/caper/profile`, PROFILE);
  for (const path of ["", "/caper", "/caper/caper-sys", "/caper/profile"]) chmodSync(folder + path, 0o755);
}
