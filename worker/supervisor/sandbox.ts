import { mkdirSync, mkdtempSync } from "node:fs";
import type { Channel } from "@/worker/channel/channel";
import { statEntry } from "@/worker/files/entries";
import { below } from "@/worker/files/paths";
import type { System } from "@/worker/layers/system";
import { prepareDevices } from "./devices";
import type { SandboxSpec } from "./protocol";
import { type Owner, ownerOf } from "./scaffold";
import { prepareVolumes, type Volume } from "./volumes";

const BASH_PATHS = ["/bin/bash", "/usr/bin/bash", "/usr/local/bin/bash"];

/** What all commands of a session share. */
export interface Sandbox {
  system: System;
  channel: Channel;
  spec: SandboxSpec;
  state: string;
  /** In memory: the scaffolds, the devices and the mount points. */
  view: string;
  volumes: Volume[];
  /** Commands run as the workspace's owner, so that what they make belongs there. */
  owner: Owner;
  bash: string;
}

function findBash({ root }: SandboxSpec): string {
  const bash = BASH_PATHS.find((path) => statEntry(below(root.kind === "image" ? root.source : "/", path.slice(1))));
  if (!bash) throw new Error("The sandbox's root filesystem has no bash. Name an image that has it in worker.json.");
  return bash;
}

export function openSandbox(system: System, channel: Channel, state: string, spec: SandboxSpec): Sandbox {
  const self = { uid: process.getuid?.() ?? 0, gid: process.getgid?.() ?? 0 };
  const workspaceOwner = ownerOf(statEntry(`${spec.real[0]?.source}/`));
  const owner = self.uid === 0 && workspaceOwner.uid !== 0 ? workspaceOwner : self;
  const view = mkdtempSync(`${system.folder}/view-`);
  mkdirSync(`${view}/root`);
  prepareDevices(system, `${view}/dev`);
  const volumes = prepareVolumes(system, state, view, spec, owner);
  process.umask(spec.user.umask);
  return { system, channel, spec, state, view, volumes, owner, bash: findBash(spec) };
}
