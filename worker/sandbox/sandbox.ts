import { mkdtempSync } from "node:fs";
import { statEntry } from "@/lib/entries/entries";
import { below } from "@/lib/entries/paths";
import type { SupervisorEnd } from "@/worker/channel/calls";
import type { Trust } from "@/worker/channel/gate-messages";
import type { SandboxSpec } from "@/worker/channel/messages";
import { SandboxTrust } from "./gate/trust";
import type { System } from "./layers/system";
import { Authorship } from "./settle/authorship";
import { prepareDevices } from "./view/devices";
import { type Owner, ownerOf } from "./view/scaffold";

const BASH_PATHS = ["/bin/bash", "/usr/bin/bash", "/usr/local/bin/bash"];

/** What all commands of a session share. */
export interface Sandbox {
  system: System;
  channel: SupervisorEnd;
  spec: SandboxSpec;
  state: string;
  /** In memory: the `/dev` that each command gets. */
  devices: string;
  /** Undefined behind a gate that refuses all traffic. */
  trust: SandboxTrust | undefined;
  authorship: Authorship;
  /** Commands run as the workspace's owner, so that what they make belongs there. */
  owner: Owner;
  bash: string;
}

function findBash({ root }: SandboxSpec): string {
  const bash = BASH_PATHS.find((path) => statEntry(below(root.kind === "image" ? root.source : "/", path.slice(1))));
  if (!bash) throw new Error("The sandbox's root filesystem has no bash. Name an image that has it in worker.json.");
  return bash;
}

export function openSandbox(
  system: System,
  channel: SupervisorEnd,
  state: string,
  spec: SandboxSpec,
  trusted: Trust | null,
): Sandbox {
  const self = { uid: process.getuid?.() ?? 0, gid: process.getgid?.() ?? 0 };
  const workspaceOwner = ownerOf(statEntry(`${spec.real[0]?.source}/`));
  const owner = self.uid === 0 && workspaceOwner.uid !== 0 ? workspaceOwner : self;
  const devices = mkdtempSync(`${system.folder}/dev-`);
  prepareDevices(system, devices);
  const trust = trusted ? new SandboxTrust(trusted, devices) : undefined;
  process.umask(spec.user.umask);
  return {
    system,
    channel,
    spec,
    state,
    devices,
    trust,
    authorship: new Authorship(state),
    owner,
    bash: findBash(spec),
  };
}
