// The worker without its app, in a process of its own, so that tests can run it as another user and kill it.

import { checkWorker } from "@/worker/host/doctor";
import { serveGate } from "@/worker/host/gate/worker-gate";
import { keepHouse } from "@/worker/host/sessions/housekeeping";
import { openSessions } from "@/worker/host/sessions/open-sessions";
import { upgradeSandboxes } from "@/worker/host/sessions/upgrade";
import { Channel } from "./rig-channel";

const channel = new Channel(process.stdin, process.stdout, "supervisor");

channel.handle("open", async ({ home, runtime: chosen }) => {
  const { config, runtime, store, pool, sessions, environments, room } = await openSessions({
    home,
    runtime: chosen,
    stopping: new AbortController().signal,
    serve: (supervisor) => {
      void channel.call("started");
      serveGate(supervisor, { refuseAll: true });
      supervisor.handle("progress", async (progress) => void (await channel.call("progress", progress)));
    },
  });
  await runtime.reapOrphans();
  await upgradeSandboxes(config, store, pool);
  await sessions.recover();
  channel.handle("keepReserve", () => room.keepReserve());
  channel.handle("sealingKey", () => environments.publicKey);
  channel.handle("sessions", ([method, ...args]) => sessions[method](...args));
  channel.handle("keepHouse", () => keepHouse(config, store, pool));
  channel.handle("doctor", () => checkWorker({ home, runtime: chosen }));
  channel.handle("killSupervisor", (id) =>
    pool.use(store.pendingKey(id), (link) => link.launched.kill().then(() => link.channel.closed)),
  );
  channel.handle("dieWithSupervisor", (id) =>
    pool.use(
      store.pendingKey(id),
      async (link) => void link.channel.closed.then(() => process.kill(process.pid, "SIGKILL")),
    ),
  );
  void channel.closed.then(() => pool.closeAll()).then(() => process.exit(0));
});
