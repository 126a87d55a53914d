import { Channel } from "@/worker/channel/channel";
import { keepHeapSmall } from "@/worker/small-heap";
import type { StoreSpec } from "./protocol";
import { Supervisor } from "./supervisor";

const METHODS = ["open", "run", "stop", "flush", "commit", "undo", "recover", "drop", "wipe"] as const;

keepHeapSmall();
const channel = new Channel(process.stdin, process.stdout, "supervisor");
let supervisor: Supervisor | undefined;

channel.handle("start", (spec: StoreSpec) => {
  const started = new Supervisor(channel, spec);
  for (const method of METHODS) channel.handle(method, (params: never) => started[method](params));
  supervisor = started;
});

// Without its worker a supervisor has no one to answer to. Its commands and mounts end with it.
void channel.closed.then(() => supervisor?.quiet()).then(() => process.exit(0));
