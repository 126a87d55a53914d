import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync, existsSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import Docker from "dockerode";
import { beforeAll, describe, expect, test } from "vitest";
import { onCleanUp } from "@/tests/support/cleanup";
import { testEngine } from "@/tests/support/engine";
import { until } from "@/tests/support/until";
import { DEFAULT_IMAGE } from "@/worker/host/runtimes/image";
import { SETUPS, startRig } from "./rig";

const LIMITS = { memoryMiB: 256, processes: 64, outputMiB: 64, diskMiB: 64 };
const SYS_ADMIN = 1n << 21n;
const FILE_CAPABILITIES = 0b100_1111_1011n;

describe.each(SETUPS)("$runtime as $user", (setup) => {
  let rig;
  let project;
  /** A missing program fails too, so only the refusal's own words count. */
  const isRefused = async (command, refusal) =>
    expect((await rig.try(command, project)).stderr, command).toMatch(refusal);

  beforeAll(async () => {
    rig = await startRig(setup, { config: { limits: LIMITS, env: { GIVEN: "by the worker" } } });
    project = rig.workspace();
  });

  test("a command has none of the supervisor's privileges, and cannot get them", async () => {
    const { stdout } = await rig.try("cat /proc/self/status", project);
    for (const set of ["Eff", "Prm", "Bnd", "Amb"]) {
      const held = BigInt(`0x${new RegExp(`Cap${set}:\\s(\\w+)`).exec(stdout)[1]}`);
      expect([held & SYS_ADMIN, held & ~(rig.uid === 0 ? FILE_CAPABILITIES : 0n)]).toEqual([0n, 0n]);
    }
    expect(stdout).toMatch(/NoNewPrivs:\s1\nSeccomp:\s2/);
    await isRefused("unshare -U true", /unshare failed: Operation not permitted/);
    await isRefused(
      `python3 -c 'import ctypes, os; c = ctypes.CDLL(None, use_errno=True); c.mount(b"none", b".", b"tmpfs", 0, None); exit(os.strerror(ctypes.get_errno()))'`,
      /^Operation not permitted/,
    );
    await isRefused("mknod device c 1 3", /device: Operation not permitted/);
    await isRefused(": >> /proc/sys/kernel/core_pattern", /core_pattern: (Read-only file system|Permission denied)/);
    const calls =
      "import ctypes, socket; c = ctypes.CDLL(None, use_errno=True); c.syscall(425, 1, 0); print(ctypes.get_errno()); socket.socket(socket.AF_VSOCK)";
    expect(await rig.try(`python3 -c '${calls}'`, project)).toMatchObject({
      stdout: "38\n",
      stderr: expect.stringContaining("not supported"),
    });
  });

  test("its environment is minimal, without Caper's credentials", async () => {
    const { stdout } = await rig.try("env", project);
    expect(stdout).toContain("GIVEN=by the worker");
    expect(stdout).not.toMatch(/fixture-token|fixture-url|DOCKER_HOST|BASH_ENV/);
  });

  test("it cannot see CAPER_HOME or its own layers, even by renaming the folders above them", async () => {
    await isRefused(`ls ${rig.home}`, /No such file or directory/);
    const nested = await startRig(setup, { home: join(rig.userHome, "outer/inner/state") });
    const moved = await nested.stage(
      `mv ${rig.userHome}/outer ${rig.userHome}/moved; ls -A ${rig.userHome}/moved/inner`,
      nested.workspace(),
    );
    expect(moved).toMatchObject({ stdout: "", stderr: "", exitCode: 0 });
    expect(await nested.commit(moved)).toMatchObject({
      kind: "failed",
      message: expect.stringContaining("Caper's own"),
    });
    expect(existsSync(nested.home)).toBe(true);
  });

  test("it cannot reach a socket of the host, such as Docker's", async () => {
    const [outside, inside] = [join(rig.userHome, "agent.sock"), join(project, "engine.sock")];
    let connections = 0;
    for (const path of [outside, inside]) {
      const server = createServer((socket) => socket.destroy(void connections++));
      await once(server.listen(path), "listening");
      chmodSync(path, 0o777);
      await isRefused(
        `python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("${path}")'`,
        /ConnectionRefusedError/,
      );
      server.close();
    }
    expect(connections).toBe(0);
    expect((await rig.try("ls -A /run; ls /proc/$$/fd; true", project)).stdout).toBe("lock\n0\n1\n2\n");
  });

  test("it sees only its own processes, and can neither open nor end its observer", async () => {
    const id = randomUUID();
    const other = rig.stage("echo secret > staged; echo started; sleep 600", project, {
      id,
      session: "other",
      background: true,
    });
    await until("the other session's job runs", () => rig.progress.get(id)?.stdout);
    expect((await rig.try("echo /proc/[0-9]*; cat staged", project)).stdout).toBe("/proc/1 /proc/2\n");
    for (const command of ["ls /proc/1/root/", "cat /proc/1/environ", "echo x > /proc/1/fd/3"])
      await isRefused(command, /Permission denied/);
    const survived = await rig.try("kill -9 1; kill -STOP 1; touch after", project);
    expect(survived.report.files).toMatchObject([{ path: join(project, "after"), process: expect.any(String) }]);
    await rig.call("end", id, "cancelled");
    await rig.rollBack(await other);
  });

  test.each([
    ["processes", "for i in $(seq 200); do sleep 60 & done; wait"],
    ["memory", "python3 -c 'import time; held = b\"x\" * (400 << 20); time.sleep(60)'"],
    ["output", "yes | head -c 1G; sleep 60"],
    ["disk", "for i in $(seq 40); do head -c 20M /dev/zero > part$i; sleep 0.05; done; sleep 60"],
  ])("runaway use of %s hits the stated limit, and the next command works", async (ending, command) => {
    const { report } = await rig.try(command, project);
    expect(report).toMatchObject({ ending, notes: [expect.stringContaining("limit of")] });
    expect(report.stdout.keptBytes).toBeLessThan(9 << 20);
    expect((await rig.try("echo works", project)).stdout).toBe("works\n");
  });

  test("folders that must not be served are refused, with the cause", async () => {
    const causes = [
      ["/", "root of the file system"],
      [rig.userHome, "home folder itself"],
      [dirname(rig.userHome), "holds the home folder"],
      [rig.home, "CAPER_HOME"],
      ["/etc", "system folder"],
      [join(project, "missing"), "does not exist"],
    ];
    for (const [folder, cause] of causes) await expect(rig.stage("true", folder)).rejects.toThrow(cause);
  });

  test("doctor runs a trial command, and says when memory has no hard cap", async () => {
    const checks = Object.fromEntries((await rig.channel.call("doctor")).map((check) => [check.name, check]));
    expect(checks).toMatchObject({ Kernel: { status: "ok" }, Sandbox: { status: "ok" } });
    expect(checks.Limits.detail).toContain("256 MiB of memory");
    if (setup.runtime === "local" && setup.user === "user")
      expect(checks.Limits).toMatchObject({ status: "warn", remedy: expect.any(String) });
  });
});

describe.each(SETUPS.filter(({ runtime }) => runtime === "docker"))("a workspace's own image as $user", (setup) => {
  /** An image with nothing but bash, cat and their libraries. */
  async function importBareImage() {
    const docker = new Docker({ socketPath: (await testEngine()).replace("unix://", "") });
    const pack =
      "echo bare > /marker; tar -chf /root.tar /marker /bin/bash /bin/cat $(ldd /bin/bash | grep -o '/[^ ]*')";
    const packer = await docker.createContainer({
      Image: DEFAULT_IMAGE,
      Cmd: ["sh", "-c", pack],
      HostConfig: { NetworkMode: "none" },
    });
    await packer.start();
    await packer.wait();
    const archive = Buffer.concat(await (await packer.getArchive({ path: "/root.tar" })).toArray());
    await packer.remove();
    const repo = `caper-test-${randomUUID()}`;
    const root = execFileSync("tar", ["-xO"], { input: archive, maxBuffer: 1 << 26 });
    await (await docker.importImage(root, { repo, changes: "ENV FROM_IMAGE=yes" })).toArray();
    const volume = `caper-root-${(await docker.getImage(repo).inspect()).Id.slice(7, 23)}`;
    onCleanUp(async () => {
      for (const name of [volume, `${volume}-complete`])
        await docker
          .getVolume(name)
          .remove()
          .catch(() => {});
      await docker.getImage(repo).remove({ force: true });
    });
    return repo;
  }

  test("is the root filesystem, takes mounts from the worker's settings, and says each time what stays in it", async () => {
    const image = await importBareImage();
    const rig = await startRig(setup);
    const [project, data, other] = [
      rig.workspace(),
      rig.workspace({ table: "shown\n" }),
      rig.workspace({ table: "hidden\n" }),
    ];
    await rig.restart({ workspaces: [{ path: project, image, mounts: [data] }] });
    const look = `cat /marker ${data}/table ${other}/table; echo $FROM_IMAGE; command -v node git; echo x > made; echo x > ${data}/new`;
    expect((await rig.run(look, project)).stdout).toBe("bare\nshown\nyes\n");
    expect([existsSync(join(project, "made")), existsSync(join(data, "new"))]).toEqual([true, true]);

    for (const line of ["one", "two"]) {
      const change = await rig.run(`echo ${line} >> ~/note; cat ~/note; echo $MINE $PATH`, project, {
        env: { MINE: "mine", PATH: "/nowhere" },
      });
      expect(change.stdout).toMatch(line === "one" ? /^one\nmine \/usr\/local\/sbin/ : /^one\ntwo\n/);
      expect(change.report.notes).toEqual([
        expect.stringMatching(/note are inside the sandbox's image.*do not reach the machine/),
      ]);
    }
    expect(existsSync(join(rig.userHome, "note"))).toBe(false);
  });
});
