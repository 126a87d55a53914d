import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import type { SandboxSpec } from "@/worker/channel/messages";

const GUEST_HOME = "/home/caper";

export interface CommandUser {
  name: string;
  home: string;
  groups: number[];
  isWorkersOwn: boolean;
}

function ownName(): string {
  try {
    return userInfo().username;
  } catch {
    return "caper";
  }
}

function records(file: string): string[][] {
  return existsSync(file)
    ? readFileSync(file, "utf8")
        .split("\n")
        .map((line) => line.split(":"))
    : [];
}

export function workersHome(): string {
  return existsSync(homedir()) ? realpathSync(homedir()) : homedir();
}

/** A worker that is root runs commands as the workspace's owner, who cannot use root's home. */
export function commandUser(workspace: string, root: SandboxSpec["root"]): CommandUser {
  const { uid } = statSync(workspace);
  const home = workersHome();
  if (process.getuid?.() !== 0 || uid === 0) {
    const groups = process.getgroups?.() ?? [];
    return { name: ownName(), home: home === "/" ? GUEST_HOME : home, groups, isWorkersOwn: true };
  }
  const [name = "caper", , , , , ownHome = GUEST_HOME] =
    records("/etc/passwd").find((fields) => fields[2] === `${uid}`) ?? [];
  const groups = records("/etc/group").flatMap(([, , gid, members]) =>
    members?.split(",").includes(name) ? [Number(gid)] : [],
  );
  const ownsHome = existsSync(home) && statSync(home).uid === uid;
  const theirs = root.kind === "host" && !existsSync(ownHome) ? GUEST_HOME : ownHome;
  return { name, home: ownsHome ? home : theirs, groups, isWorkersOwn: false };
}
