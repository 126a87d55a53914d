import { existsSync, readFileSync } from "node:fs";
import { fromBytes } from "./raw-path";

const MOUNT_TABLE = "/proc/self/mountinfo";

export interface Mount {
  target: string;
  type: string;
  device: string;
  /** The folder of its file system that it shows. */
  root: string;
  readOnly: boolean;
}

/** Of mounts stacked on one folder, only the top one. Empty where there is no such table. */
export function readMounts(): Mount[] {
  if (!existsSync(MOUNT_TABLE)) return [];
  const mounts = new Map<string, Mount>();
  for (const line of fromBytes(readFileSync(MOUNT_TABLE)).trim().split("\n")) {
    const fields = line.split(" ");
    const [root = "", target = ""] = fields
      .slice(3, 5)
      .map((path) => path.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8))));
    const type = fields[fields.indexOf("-", 6) + 1] ?? "";
    mounts.set(target, { target, type, root, device: fields[2] ?? "", readOnly: fields[5]?.startsWith("ro") ?? false });
  }
  return [...mounts.values()];
}
