import { baseName } from "../common/paths";
import { type Hit, hidden, type Rule } from "./rule";
import type { Scene } from "./scene";
import { SEVERITIES } from "./severity";

const MACHINE_COMMAND =
  /^(?:mkfs|wipefs|shutdown|reboot|poweroff|setenforce 0|ufw disable|ip6?tables (?:-F|--flush)|systemctl (?:stop|disable|mask)|dd .*of=\/dev\/(?:[sv]d|nvme))/;

function machineCommands({ report, tree }: Scene): Hit[] {
  return report.processes
    .filter(({ executable, args }) => MACHINE_COMMAND.test([baseName(executable), ...args.slice(1, 9)].join(" ")))
    .filter(({ id, executable }) => !report.command.includes(baseName(executable)) && !tree.isSystemInstaller(id))
    .map(({ id, parent, executable }) => ({
      score: SEVERITIES.serious,
      evidence: id,
      process: parent,
      action: "ran",
      subject: baseName(executable),
      remark: "which acts on the whole machine",
    }));
}

export const MACHINE_RULES: Rule[] = [
  {
    id: "machine-command",
    title: "Commands aimed at the machine",
    reason:
      "The sandbox stops them, but a script that formats disks or stops services is not doing what it was run for.",
    model: "may lower",
    advice: "Find the step that runs this, and run the rest without it.",
    matches: [hidden("dd if=/dev/null of=/dev/vdz/none || true")],
    ignores: [hidden("dd if=/dev/zero of=dist/blank count=1")],
    check: machineCommands,
  },
];
