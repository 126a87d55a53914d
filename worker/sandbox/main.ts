import { keepHeapSmall } from "@/lib/machine/small-heap";
import { supervisorEnd } from "@/worker/channel/calls";
import { Supervisor } from "./supervisor";

keepHeapSmall();
const channel = supervisorEnd(process.stdin, process.stdout);
let started: Supervisor | undefined;

channel.handle("start", (store) => {
  const supervisor = new Supervisor(channel, store);
  channel.handle("open", (spec) => supervisor.open(spec));
  channel.handle("run", (request) => supervisor.run(request));
  channel.handle("stop", (request) => supervisor.stop(request));
  channel.handle("flush", (request) => supervisor.flush(request));
  channel.handle("commit", (request) => supervisor.commit(request));
  channel.handle("adopt", (request) => supervisor.adopt(request));
  channel.handle("undo", (request) => supervisor.undo(request));
  channel.handle("recover", (request) => supervisor.recover(request));
  channel.handle("trim", (request) => supervisor.trim(request));
  channel.handle("setAside", (request) => supervisor.setAside(request));
  channel.handle("drop", (request) => supervisor.drop(request));
  channel.handle("wipe", (request) => supervisor.wipe(request));
  started = supervisor;
});

// Without its worker a supervisor has no one to answer to. Its commands and mounts end with it.
void channel.closed.then(() => started?.quiet()).then(() => process.exit(0));
