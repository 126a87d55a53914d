import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { findProgram } from "@/lib/machine/processes";
import { ensurePackages } from "@/lib/machine/system-packages";
import { makeIdentity } from "../gate/support/authority";
import { onCleanUp, tempFolder } from "../support/cleanup";
import { type ProcessOptions, type Running, startProcess } from "../support/process";
import { until } from "../support/until";

const IPROUTE = {
  name: "iproute2",
  apt: ["iproute2"],
  elsewhere: "Install iproute2.",
  isPresent: () => findProgram("ip") !== undefined,
};

export interface RemoteMachine {
  /** The server, as this machine reaches it. */
  url: string;
  start(commandLine: string[], options: ProcessOptions): Running;
  /** The server's end goes down, so that packets are lost and no connection is closed. */
  setLink(state: "up" | "down"): void;
}

function ip(namespace: number, words: string): void {
  execFileSync("nsenter", ["-t", String(namespace), "-n", "ip", ...words.split(" ")]);
}

/** Gives the id of a process in a new network namespace, which ends with it. */
async function inNewNamespace(commandLine: string[], env: ProcessOptions["env"] = {}): Promise<number> {
  const holder = startProcess("unshare", ["-n", ...commandLine], { env: { PATH: process.env.PATH, ...env } });
  await until("the namespace is there", () => holder.output().includes("listening"));
  return Number(holder.child.pid);
}

/** Machines that each have a namespace of their own, and one link, to the TLS proxy of the app on this port. */
export async function startNetwork(port: number): Promise<{ authority: string; addMachine(): Promise<RemoteMachine> }> {
  await ensurePackages(IPROUTE);
  const { authority, key, cert } = makeIdentity([1, 2, 3, 4].map((net) => `IP:10.77.${net}.1`).join(","));
  const socket = join(tempFolder("front"), "app.sock");
  const bridge = createServer((front) => {
    const app = connect(port, "127.0.0.1");
    front.on("error", () => app.destroy()).pipe(app);
    app.on("error", () => front.destroy()).pipe(front);
  });
  await once(bridge.listen(socket), "listening");
  onCleanUp(() => bridge.close());
  const script = join(import.meta.dirname, "tls-front.mjs");
  const front = await inNewNamespace([process.execPath, script], { KEY: key, CERT: cert, SOCKET: socket });
  let count = 0;

  async function addMachine(): Promise<RemoteMachine> {
    const net = ++count;
    const machine = await inNewNamespace(["sh", "-c", "echo listening; exec cat"]);
    ip(front, `link add to${net} type veth peer name eth0 netns ${machine}`);
    ip(front, `address add 10.77.${net}.1/24 dev to${net}`);
    ip(machine, `address add 10.77.${net}.2/24 dev eth0`);
    for (const device of ["lo", "eth0"]) ip(machine, `link set ${device} up`);
    const setLink = (state: string): void => ip(front, `link set to${net} ${state}`);
    setLink("up");
    return {
      url: `https://10.77.${net}.1`,
      start: (commandLine, options) => startProcess("nsenter", ["-t", String(machine), "-n", ...commandLine], options),
      setLink,
    };
  }
  return { authority, addMachine };
}
