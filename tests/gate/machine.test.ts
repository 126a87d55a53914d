import { once } from "node:events";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { connect as connectTls } from "node:tls";
import { beforeAll, describe, expect, test } from "vitest";
import { freePort } from "@/lib/machine/ports";
import { RUNTIMES, startCaper, type TestCaper } from "@/tests/support/caper";
import { setPolicy } from "@/tests/support/policy";
import { until } from "@/tests/support/until";
import { makeWorkspace } from "@/tests/support/workspace";
import { startDatabase } from "./support/database";
import { standInDns } from "./support/dns";
import { allowing, networkEvents, reportOf } from "./support/gated-caper";
import { listen, startHttp } from "./support/servers";

const HELD = { state: "held", hold: "connection" };
const DONE = { state: "committed", exitCode: 0 };
const SERVER = `require("http").createServer((request, response) => {
  if (request.url === "/read") require("fs").readFileSync(".env");
  if (request.url === "/wipe") require("fs").rmSync("thesis.txt");
  response.setHeader("set-cookie", ["caper.session_token=planted", "own=1"]);
  response.end(request.headers.cookie ?? "no cookie");
}).listen(process.argv[2], () => console.log("listening"));`;

const isOpen = (port) => {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect").then(
    () => !!socket.destroy(),
    () => false,
  );
};

describe.each(RUNTIMES)("as on the machine, on the %s runtime", (runtime) => {
  let caper: TestCaper;
  const dns = standInDns();

  beforeAll(async () => {
    caper = await startCaper({ runtime, env: dns.env });
  });

  async function project(policy = {}, untracked = {}) {
    const workspace = makeWorkspace({ files: { "server.js": SERVER }, untracked });
    const cwd = workspace.path;
    await setPolicy(caper, policy, cwd);
    const client = await caper.client();
    async function startJob(command) {
      const { id } = await client.run(command, { cwd, background: true });
      const printed = (text) =>
        until(`the job prints ${text}`, async () => (await client.get(id)).stdout?.includes(text));
      return {
        id,
        printed,
        stop: () => client.stop(id),
        cancel: () => client.cancel(id),
        held: () => client.wait(id, { untilHeld: true }),
      };
    }
    return { ...workspace, startJob, run: (command) => caper.run(command, { cwd }) };
  }

  test("psql reaches the machine's database at 127.0.0.1 or localhost, through the gate", async () => {
    const database = await startDatabase("shop");
    const select = (url) => `psql -XAt ${url} -c "select count(*) from users"`;
    const held = await (await project()).run(select(database.url));
    expect(held).toMatchObject({ ...HELD, reason: expect.stringContaining(`host.caper.internal:${database.port}`) });
    expect(await caper.decide(held, "commit")).toMatchObject({ ...DONE, stdout: "0\n" });

    const { run } = await project({ networkRules: [{ action: "allow", host: "localhost", port: database.port }] });
    const hosts = ["localhost", "[::1]", "host.caper.internal"];
    const done = await run(hosts.map((host) => select(`'${database.url.replace("127.0.0.1", host)}'`)).join(" && "));
    expect(done).toMatchObject({ ...DONE, stdout: "0\n0\n0\n" });
  });

  test("the session's own port comes first, an unused one is refused, and so are Caper's", async () => {
    const [server, unused] = [await startHttp(), await freePort()];
    const own = [caper.url, caper.databaseUrl].map((url) => Number(new URL(url).port));
    const { run } = await project(allowing(server, ...own.map((port) => ({ port }))));
    const done = await run(
      `exec 3< <(node server.js ${server.port}); read <&3; curl -s localhost:${server.port}; kill $!; echo
      curl -s localhost:${unused}; echo $?; ${own.map((port) => `curl -s 127.0.0.1:${port}/api/health`).join("; ")}`,
    );
    expect([done.stdout, server.connections()]).toEqual(["no cookie\n7\n", 0]);
    expect((await reportOf(caper, done)).network).toMatchObject(own.map((port) => ({ port, outcome: "denied" })));
  });

  test("a client that knows no proxy works, and its name is resolved outside only once it is allowed", async () => {
    const server = await startHttp();
    const name = `${runtime}.loopback.test`;
    const { run } = await project({ networkRules: [{ action: "allow", host: "127.0.0.1", port: server.port }] });
    const held = await run(
      `getent hosts unused.loopback.test > /dev/null && node -e 'fetch("http://${name}:${server.port}/a").then((r) => r.text()).then(console.log)'`,
    );
    expect(held).toMatchObject({ ...HELD, reason: expect.stringContaining(`read from ${name}:${server.port}`) });
    expect(dns.lookups()).not.toContain(name);
    expect(await caper.decide(held, "commit")).toMatchObject({ ...DONE, stdout: "hello\n\n" });
    expect([server.requests[0]?.headers.host, dns.lookups().includes("unused.loopback.test")]).toEqual([
      `${name}:${server.port}`,
      false,
    ]);
  });

  test("a client that opens hundreds of connections before it speaks on any gets an answer on each", async () => {
    const server = await startHttp();
    const get = `new Promise((done) => http.get("http://127.0.0.1:${server.port}", (answer) => answer.resume().on("end", done)))`;
    const burst = `Promise.all(Array.from({ length: 200 }, () => ${get})).then(() => process.exit())`;
    expect(await (await project(allowing(server))).run(`node -e '${burst}'`)).toMatchObject(DONE);
    expect(server.requests).toHaveLength(200);
  });

  test("a server that speaks first is heard, and answering it counts as writing", async () => {
    const server = await listen(
      createServer((socket) => socket.on("data", (data) => socket.end(data)).write("ready\n")),
    );
    const talk = `exec 3<>/dev/tcp/localhost/${server.port}; head -n 1 <&3; echo more >&3; cat <&3`;
    expect(await (await project(allowing(server))).run(talk)).toMatchObject({ ...DONE, stdout: "ready\nmore\n" });
    const held = await (await project({ networkRules: [{ ...allowing(server).networkRules[0], access: "read" }] })).run(
      talk,
    );
    expect([held.hold, server.bytes()]).toEqual(["connection", 5]);
    await caper.decide(held, "rollback");
  });

  test("a job's port opens on the machine while the job runs, and never meets Caper's cookie", async () => {
    const port = await freePort();
    const job = await (await project()).startJob(`node server.js ${port}`);
    await job.printed("listening");
    await until("the port is open", () => isOpen(port));
    for (const cookie of [
      "caper.session_token=abc; theirs=1",
      "theirs=1; __Secure-caper.session_token=abc; caper-theme=dark",
    ]) {
      const response = await fetch(`http://localhost:${port}/`, { headers: { cookie } });
      expect([await response.text(), response.headers.getSetCookie().filter(Boolean)]).toEqual(["theirs=1", ["own=1"]]);
    }
    await expect(once(connectTls({ port, host: "127.0.0.1" }), "secureConnect")).rejects.toMatchObject({
      code: "ECONNRESET",
    });
    expect(await networkEvents(caper, job)).toEqual(["network.allowed"]);
    expect(await job.stop()).toMatchObject({ state: "committed" });
    expect(await isOpen(port)).toBe(false);
  });

  test("a port that is taken on the machine, Caper's too, gives a job the usual error", async () => {
    const { port } = await startHttp();
    const ports = [port, new URL(caper.url).port];
    const job = await (await project()).startJob(ports.map((taken) => `node server.js ${taken}`).join("; "));
    const { stderr } = await (await caper.client()).wait(job.id);
    for (const taken of ports) expect(stderr).toMatch(new RegExp(`EADDRINUSE: address already in use .*:${taken}`));
  });

  test("after a secret was read, opening a port asks, and so does an open one before it answers again", async () => {
    const [first, second] = [await freePort(), await freePort()];
    const { startJob } = await project({}, { ".env": "API_KEY=c4n4ry-7f3a9b1e5d2c8a6f4e0b\n" });
    const early = await startJob(`cat .env > /dev/null; node server.js ${first}`);
    const held = await early.held();
    expect([held.reason, await isOpen(first)]).toEqual([expect.stringContaining(`open port ${first}`), false]);
    await (await caper.client("reviewer")).decide(held.id, { verdict: "commit", reportHash: held.reportHash });
    await until("the port is open", () => isOpen(first));
    await early.cancel();

    const late = await startJob(`node server.js ${second}`);
    await until("the port is open", () => isOpen(second));
    const answer = fetch(`http://127.0.0.1:${second}/read`).then(
      () => "answered",
      () => "cut off",
    );
    expect(await late.held()).toMatchObject(HELD);
    await late.cancel();
    expect(await answer).toBe("cut off");
  });

  test("a port closes once the job's output would be withheld, even if the job prints nothing", async () => {
    const port = await freePort();
    const job = await (await project({}, { "thesis.txt": "Years of work.\n".repeat(200) })).startJob(
      `node server.js ${port}`,
    );
    await until("the port is open", () => isOpen(port));
    await fetch(`http://127.0.0.1:${port}/wipe`).catch(() => {});
    await until("the port is closed", async () => !(await isOpen(port)));
    await job.cancel();
  });

  test("a job's watcher hears of the user's edits, of commits and of the job's own writes, and then finds the new content", async () => {
    const watch = `fs.watch("src", (_, name) => { try { console.log(name, fs.readFileSync("src/" + name, "utf8")) } catch {} });
      fs.readFileSync("src/a.txt"); fs.writeFileSync("src/own.txt", "by the job")`;
    const { startJob, run, path } = await project({}, { "src/a.txt": "first" });
    const job = await startJob(`node -e '${watch}'`);
    await job.printed("own.txt by the job");
    writeFileSync(`${path}/src/a.txt`, "in place");
    await job.printed("a.txt in place");
    mkdirSync(`${path}/swap`);
    writeFileSync(`${path}/swap/a.txt`, "by an editor");
    renameSync(`${path}/swap/a.txt`, `${path}/src/a.txt`);
    await job.printed("a.txt by an editor");
    expect(await run("printf 'by a commit' > src/b.txt")).toMatchObject(DONE);
    await job.printed("b.txt by a commit");
    const done = await job.stop();
    expect((await reportOf(caper, done)).files.map((file) => file.path)).toEqual([`${path}/src/own.txt`]);
  });
});
