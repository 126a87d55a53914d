import { readFileSync } from "node:fs";
import { release } from "node:os";
import { writeProfile } from "./apparmor";
import type { RuntimeName } from "./runtime";

/** What tells the causes of a failed sandbox apart. */
export interface Machine {
  kernel: string;
  isRoot: boolean;
  /** A kernel setting such as `user.max_user_namespaces`, if this kernel has it. */
  sysctl(name: string): string | undefined;
}

export function thisMachine(): Machine {
  return {
    kernel: release(),
    isRoot: process.getuid?.() === 0,
    sysctl(name) {
      try {
        return readFileSync(`/proc/sys/${name.replaceAll(".", "/")}`, "utf8").trim();
      } catch {
        return undefined;
      }
    },
  };
}

/** AppArmor lets the namespace be made and then denies its capabilities, so any of the first steps may be the one to fail. */
const NO_NAMESPACES = /user namespace|[ug]id_map|setgroups|create namespaces|host's mounts|bring up loopback/;
const SWITCHES = { "kernel.unprivileged_userns_clone": 1, "user.max_user_namespaces": 15_000 };

const quoted = (word: string): string => (/^[\w/.-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function forNamespaces(home: string, { isRoot, sysctl }: Machine): string {
  if (isRoot) {
    return "Even root may not create namespaces here, as in a container without privileges. Run the worker in a virtual machine, or give its container --privileged.";
  }
  const [setting, value] = Object.entries(SWITCHES).find(([name]) => sysctl(name) === "0") ?? [];
  if (setting) {
    return `User namespaces are switched off. Start Docker, or allow them for good: echo ${setting}=${value} | sudo tee /etc/sysctl.d/60-caper.conf && sudo sysctl --system`;
  }
  if (sysctl("kernel.apparmor_restrict_unprivileged_userns") !== "1") {
    return "This user may not create namespaces, as in a container without privileges. Start Docker, or run the worker outside the container.";
  }
  const { name, file } = writeProfile(home);
  const target = `/etc/apparmor.d/${name}`;
  return `AppArmor keeps user namespaces from programs without a profile. Install Caper's, which lasts across reboots and upgrades: sudo install -m 644 ${quoted(file)} ${target} && sudo apparmor_parser -r ${target}`;
}

/** The kernel allows a process one seccomp listener, and it inherits its parents'. */
function forSecondListener({ kernel }: Machine): string {
  if (!/microsoft|wsl/i.test(kernel)) {
    return "A program above this one already listens to its system calls with seccomp, and Linux allows only one. Start Caper outside that sandbox or container.";
  }
  return "WSL's mirrored networking listens to every process with seccomp, and Linux allows only one listener. Set networkingMode=nat under [wsl2] in %UserProfile%\\.wslconfig, then run wsl --shutdown in Windows.";
}

export function remedyFor(cause: string, runtime: RuntimeName, home: string, machine = thisMachine()): string {
  // The second wording is musl's.
  if (/seccomp filter: (?:Device or r|R)esource busy/.test(cause)) return forSecondListener(machine);
  if (runtime === "local" && NO_NAMESPACES.test(cause)) return forNamespaces(home, machine);
  if (/^mount /.test(cause)) {
    return "CAPER_HOME must be on a file system that can hold overlays, such as ext4, XFS or Btrfs, on Linux 5.12 or later.";
  }
  if (runtime === "docker") {
    return "The engine must run on this machine and see its files. If it does not, set CAPER_RUNTIME=local.";
  }
  return "The sandbox needs Linux 5.12 or later with overlayfs and seccomp.";
}
