import { below, relativeTo } from "@/lib/entries/paths";
import type { Field } from "@/worker/sandbox/layers/system";
import { isReal, type Volume } from "./volumes";

const Flag = { readOnly: 1, noSuid: 2, noDevices: 4, noExec: 8 } as const;
const INERT = Flag.noSuid | Flag.noDevices | Flag.noExec;
/** Root may write these on the strength of its user id alone, and they act on the host. */
const READ_ONLY_PROC = ["sys", "sysrq-trigger", "irq", "bus", "fs", "acpi", "scsi", "asound", "driver"];
const HIDDEN_PROC = ["kcore", "keys", "timer_list", "sched_debug"];

export interface MountContext {
  state: string;
  view: string;
  devices: string;
  /** The command's own folder. */
  folder: string;
  privileged: boolean;
  sharedMemoryBytes: number;
}

/** A session's layer cannot hold redirects. Without them, the observer lifts a folder that is about to be renamed. */
export function hasRedirects(volume: Volume, privileged: boolean): boolean {
  return privileged && isReal(volume);
}

function overlay(volume: Volume, context: MountContext, root: string): Field[][] {
  const near = (path: string): string => relativeTo(context.state, path);
  const view = near(`${context.view}/${volume.name}`);
  const own = near(`${context.folder}/${volume.name}`);
  const target = below(root, volume.target.slice(1));
  const redirects = hasRedirects(volume, context.privileged) ? "on" : "nofollow";
  const common = `index=off,metacopy=off,${context.privileged ? `redirect_dir=${redirects}` : "userxattr"}`;
  const mount = (at: string, options: string): Field[] => [
    ...(volume.optional ? ["try"] : []),
    ...["mount", "overlay", at, "overlay", Flag.noDevices, `${options},${common}`],
  ];

  const base = volume.hasScaffold ? `${view}/scaffold:${view}/source` : `${view}/source`;
  const lowers = [
    ...(volume.kind === "session" ? [`session/${volume.name}`] : []),
    volume.holdsState ? `${view}/joined` : base,
  ];
  // Without `volatile`, unmounting would flush the whole disk. A layer is flushed when it is held or committed.
  const writable = volume.kind === "read-only" ? "" : `,upperdir=${own}/upper,workdir=${own}/work,volatile`;
  return [
    ...(volume.holdsState ? [mount(`${view}/joined`, `lowerdir=${base}`)] : []),
    mount(target, `lowerdir=${lowers.join(":")}${writable}`),
    ["volume", volume.target, +hasRedirects(volume, context.privileged), ...(isReal(volume) ? [`${view}/source`] : [])],
    ...volume.boundFiles.map((name) => ["try", "bind-read-only", below(volume.source, name), below(target, name)]),
  ];
}

/** The operations that build a command's view, for `caper-sys run`. */
export function mountPlan(volumes: Volume[], context: MountContext): Field[][] {
  const root = `${context.view}/root`;
  const { devices } = context;
  return [
    ["chdir", context.state],
    ...volumes.flatMap((volume) => overlay(volume, context, root)),
    ["mount", "proc", `${root}/proc`, "proc", INERT, ""],
    ...READ_ONLY_PROC.map((name) => ["if-present", "bind-read-only", `${root}/proc/${name}`, `${root}/proc/${name}`]),
    ...HIDDEN_PROC.map((name) => ["if-present", "bind-read-only", `${devices}/null`, `${root}/proc/${name}`]),
    ["try", "mount", "sysfs", `${root}/sys`, "sysfs", INERT | Flag.readOnly, ""],
    ["bind-read-only", devices, `${root}/dev`],
    ["mount", "devpts", `${root}/dev/pts`, "devpts", Flag.noSuid | Flag.noExec, "newinstance,ptmxmode=0666,mode=0620"],
    ["mount", "tmpfs", `${root}/dev/shm`, "tmpfs", Flag.noSuid | Flag.noDevices, `size=${context.sharedMemoryBytes}`],
    ["pivot", root],
  ];
}
