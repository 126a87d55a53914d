import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { inRoot } from "@/scripts/build/inputs";
import { pythonTools } from "@/scripts/python-tools";
import { tempFolder } from "../support/cleanup";
import { startProcess } from "../support/process";

async function pip(action: string, ...args: string[]): Promise<void> {
  // The tools' environment has the dependencies and the build backend, so no registry is asked.
  const offline = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"];
  const { code, stderr } = await startProcess(join(await pythonTools(), "pip"), [action, ...offline, ...args]).done;
  expect(code, stderr).toBe(0);
}

/** Installs the Python SDK into a new folder, for PYTHONPATH. */
export async function pipInstall(source: string): Promise<string> {
  const target = tempFolder("site-packages");
  await pip("install", "--target", target, source);
  return target;
}

export async function buildWheel(): Promise<string> {
  const folder = tempFolder("wheel");
  await pip("wheel", "--wheel-dir", folder, inRoot("sdk/python"));
  return join(folder, readdirSync(folder)[0]);
}
