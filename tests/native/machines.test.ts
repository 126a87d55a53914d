import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test, vi } from "vitest";
import { inRoot } from "@/scripts/build/inputs";
import { build } from "@/scripts/build/parts";
import { tempFolder } from "@/tests/support/cleanup";
import { startProcess } from "@/tests/support/process";
import { whyUnfit } from "@/worker/host/runtimes/engine";
import { localRuntime } from "@/worker/host/runtimes/local";
import { programsFolder } from "@/worker/host/runtimes/programs";
import { remedyFor } from "@/worker/host/runtimes/remedies";
import { proveSandbox } from "@/worker/host/trial";

beforeAll(() => build("cli", "supervisor", "helper"));

const machine = (settings = {}, kernel = "6.8.0-45-generic") => ({
  kernel,
  isRoot: false,
  sysctl: (name) => settings[name],
});

test("the built helper needs no compiler, and its trial is repeated after a boot and not before", async () => {
  const [home, said] = [tempFolder("home"), vi.fn()];
  const runtime = await localRuntime(home, said);
  expect(said).not.toHaveBeenCalled();
  const launch = vi.spyOn(runtime, "launch");
  for (const _ of ["first start", "second start"]) await proveSandbox(runtime, home, { remember: true });
  expect(launch).toHaveBeenCalledTimes(1);

  const proof = join(programsFolder(home), "works-local");
  const thisBoot = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
  writeFileSync(proof, readFileSync(proof, "utf8").replace(thisBoot, "an earlier boot"));
  await proveSandbox(runtime, home, { remember: true });
  expect(launch).toHaveBeenCalledTimes(2);
});

test("below another seccomp listener, doctor names that, and on WSL its networking mode", async () => {
  const home = tempFolder("home");
  const listening = join(home, "listening");
  execFileSync("cc", ["-o", listening, inRoot("tests/native/listening.c")]);
  const env = { PATH: process.env.PATH, HOME: home, CAPER_RUNTIME: "local" };
  const doctor = [process.execPath, inRoot("bin/caper"), "doctor", "--json"];
  const { stdout } = await startProcess(listening, doctor, { env, cwd: home }).done;
  const { status, remedy } = JSON.parse(stdout).find(({ name }) => name === "Sandbox");
  expect([status, remedy]).toEqual(["fail", expect.stringContaining("Linux allows only one")]);
  expect(remedy).not.toContain("5.12");
  const cause = /\((.*)\)\./.exec(remedy)[1];
  for (const runtime of ["local", "docker"]) {
    expect(remedyFor(cause, runtime, home, machine({}, "6.6.87.2-microsoft-standard-WSL2"))).toContain(
      "networkingMode=nat",
    );
  }
});

test("where AppArmor restricts user namespaces, the remedy is a profile for this CAPER_HOME's helpers", () => {
  const home = join(tempFolder("home"), "my [caper]");
  mkdirSync(home);
  const ubuntu = machine({
    "kernel.apparmor_restrict_unprivileged_userns": "1",
    "kernel.unprivileged_userns_clone": "1",
  });
  const remedy = remedyFor("caper-sys: /proc/self/setgroups: Permission denied", "local", home, ubuntu);
  expect(remedy).not.toContain("sysctl");
  const [, file, name] = /install -m 644 '(.+)' \/etc\/apparmor\.d\/(\S+) && sudo apparmor_parser -r/.exec(remedy);
  const attached = `${home.replace(" [caper]", String.raw`\x20\x5bcaper\x5d`)}/worker/programs/*/caper-sys`;
  expect(readFileSync(file, "utf8")).toContain(`profile ${name} "${attached}" flags=(unconfined) {\n  userns,`);
});

test("where a kernel setting forbids user namespaces, the remedy names that one and outlasts a reboot", () => {
  const off = machine({ "kernel.apparmor_restrict_unprivileged_userns": "1", "user.max_user_namespaces": "0" });
  expect(remedyFor("create a user namespace: No space left on device", "local", tempFolder("home"), off)).toMatch(
    /user\.max_user_namespaces=\d+ \| sudo tee \/etc\/sysctl\.d/,
  );
});

test("a rootless engine is known by what Docker 20.10 and Podman 4.3 say of themselves", async () => {
  const unfit = (about) => whyUnfit({ product: "Docker", virtual: false, docker: { info: async () => about } });
  const seccomp = "name=seccomp,profile=default";
  expect(await unfit({ SecurityOptions: [seccomp, "name=rootless"] })).toContain("rootless");
  expect(await unfit({ SecurityOptions: [seccomp], Rootless: true })).toContain("rootless");
  expect(await unfit({ SecurityOptions: [seccomp], Rootless: false })).toBeUndefined();
});
