import { chmodSync, chownSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { freePort } from "@/lib/machine/ports";
import { hasExited } from "@/lib/machine/processes";
import { tempFolder } from "../support/cleanup";
import { type Environment, startProcess } from "../support/process";
import { until } from "../support/until";

/** A folder that any user can enter. */
export function openFolder(label: string): string {
  const folder = tempFolder(label);
  chmodSync(folder, 0o755);
  return folder;
}

export async function npm(args: string[], cwd: string, env: Environment = {}): Promise<string> {
  const own = Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_.*(registry|proxy))|NODE_ENV$)/.test(name),
  );
  const options = { cwd, env: { ...Object.fromEntries(own), ...env }, input: "" };
  const { code, stdout, stderr } = await startProcess(
    "npm",
    [...args, "--no-audit", "--no-fund", "--prefer-offline"],
    options,
  ).done;
  expect(code, stderr).toBe(0);
  return stdout;
}

/** A newcomer's first minute with an installed package: `caper up`, and a first command. */
export async function expectFirstRun(caper: string, env: Environment, uid?: number): Promise<string> {
  const home = tempFolder("newcomer");
  const cwd = join(home, "project");
  mkdirSync(cwd);
  if (uid !== undefined) for (const folder of [home, cwd]) chownSync(folder, uid, uid);
  const options = { cwd, uid, gid: uid, env: { HOME: home, PORT: String(await freePort()), ...env } };
  const up = startProcess(caper, ["up"], options);
  await until("it is ready", () => hasExited(up.child) || up.output().includes("Caper is ready"));
  expect(up.output()).toContain("Caper is ready");
  expect(up.output()).not.toContain("Building the app");

  const first = await startProcess(caper, ["run", "--", "echo hello | tee greeting"], options).done;
  expect(first).toMatchObject({ code: 0, stdout: "hello\n" });
  expect((await startProcess("/bin/cat", ["greeting"], { cwd }).done).stdout).toBe("hello\n");
  const page = await (await fetch(`http://127.0.0.1:${options.env.PORT}/sign-in`)).text();
  const stylesheet = await fetch(`http://127.0.0.1:${options.env.PORT}${/href="([^"]+\.css)/.exec(page)?.[1]}`);
  expect(stylesheet.headers.get("content-type")).toContain("text/css");
  up.child.kill("SIGTERM");
  expect((await up.done).code).toBe(0);
  return up.output();
}
