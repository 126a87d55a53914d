import type { RunRequest } from "@/worker/channel/messages";
import type { Gate } from "@/worker/sandbox/gate/sandbox-gate";
import type { Sandbox } from "@/worker/sandbox/sandbox";
import type { Cell } from "@/worker/sandbox/view/cells";
import { PROFILE_PATH } from "@/worker/sandbox/view/devices";
import { pnpmStoreVariables } from "./pnpm-store";
import { CALLER_PROFILE, STATE_PATH } from "./shell-state";

/** chown, dac_override, fowner, fsetid, kill, setgid, setuid and net_bind_service: what root needs for its own files. */
const ROOT_CAPABILITIES = [0, 1, 3, 4, 5, 6, 7, 10].reduce((mask, bit) => mask | (1 << bit), 0);
/** Room above the watchdog's limit, so that it is the watchdog that notices, and says why. */
const PROCESS_MARGIN = 128;

type Variables = Record<string, string>;

export interface Launch {
  sandbox: Sandbox;
  request: RunRequest;
  cell: Cell;
  gate: Gate;
  cwd: string;
  home: string;
  /** The caller's own `BASH_ENV`, which the sandbox's profile loads in turn. */
  callerProfile?: string;
}

/** The session's variables, and those that the sandbox adds. */
export function launchVariables(launch: Launch, env: Variables): Variables {
  const { sandbox, request, cell, gate, cwd, home, callerProfile } = launch;
  const folders = [cwd, sandbox.spec.workspace];
  return {
    ...env,
    ...pnpmStoreVariables({ command: request.command, folders, home, env, view: cell.snapshot.view() }),
    ...gate.env,
    ...sandbox.trust?.variablesFor(env, cell.execution.root),
    PWD: cwd,
    BASH_ENV: PROFILE_PATH,
    ...(callerProfile && { [CALLER_PROFILE]: callerProfile }),
  };
}

/** The orders with which `caper-sys` starts the command. */
export function launchPlan({ sandbox, request, cell, gate, cwd }: Launch, env: Variables): (string | number)[][] {
  const { spec, owner, system, bash } = sandbox;
  const { layout } = cell;
  // Outside a user namespace the kernel counts all of a user's processes on the machine, so a cgroup does it there.
  const processCap = system.privileged ? 0 : spec.limits.processes + PROCESS_MARGIN;
  return [
    ["env", ...Object.entries(env).map(([name, value]) => `${name}=${value}`)],
    ["user", owner.uid, owner.gid, owner.uid === 0 ? ROOT_CAPABILITIES : 0, processCap, ...spec.user.groups],
    ["gate", gate.port],
    ...(request.background ? [["follow-edits", ...layout.hidden, ...layout.providedFolders()]] : []),
    ["exec", +(request.stdinBase64 !== undefined), cwd, STATE_PATH, bash, "bash", "-c", request.command],
  ];
}
