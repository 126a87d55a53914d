// The worker without its app, in a process of its own, so that tests can run it as another user and kill it.
import { Channel } from "@/worker/channel/channel";
import { checkWorker } from "@/worker/doctor";
import { serveGate } from "@/worker/gate/worker-gate";
import { keepHouse } from "@/worker/sessions/housekeeping";
import { openSessions } from "@/worker/sessions/open-sessions";
import { PROGRESS_METHOD } from "@/worker/supervisor/protocol";

const channel = new Channel(process.stdin, process.stdout, "supervisor");

channel.handle("open", async ({ home, runtime }) => {
  const { config, launcher, store, pool, sessions } = await openSessions({
    home,
    runtime,
    stopping: new AbortController().signal,
    serve: (supervisor) => {
      void channel.call("started");
      serveGate(supervisor, { refuseAll: true });
      supervisor.handle(PROGRESS_METHOD, (progress) => channel.call(PROGRESS_METHOD, progress));
    },
  });
  await launcher.reapOrphans();
  await sessions.recover();
  channel.handle("sessions", ([method, ...args]) => sessions[method](...args));
  channel.handle("keepHouse", () => keepHouse(config, store, pool));
  channel.handle("doctor", () => checkWorker({ home, runtime }));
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
