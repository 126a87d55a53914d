import { copyFileSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { findProgram, isRoot } from "@/lib/machine/processes";
import { inRoot } from "@/scripts/build/inputs";
import { testEngine } from "../support/engine";
import { startProcess } from "../support/process";
import { installTool } from "../support/tools";
import { writeFiles } from "../support/workspace";
import { expectFirstRun, npm, openFolder } from "./installed";

const NOBODY = 65_534;

let project: string;
let caper: string;
let nodes: Record<"20" | "24", string>;

/** A folder for PATH, which holds only this Node. */
async function nodeFolder(version: string): Promise<string> {
  const name = `node-${process.platform}-${process.arch}`;
  const folder = join(openFolder("node"), "bin");
  mkdirSync(folder);
  copyFileSync(join(await installTool(`${name}@${version}`), name, "bin/node"), join(folder, "node"));
  return folder;
}

beforeAll(async () => {
  project = openFolder("package");
  await npm(["pack", "--pack-destination", project], inRoot());
  const [tarball] = readdirSync(project);
  writeFiles(project, { "package.json": '{"type": "module"}' });
  await npm(["install", `./${tarball}`], project);
  caper = join(project, "node_modules/.bin/caper");
  nodes = { 20: await nodeFolder("20.20.2"), 24: await nodeFolder("24.24.0") };
  await testEngine();
});

test("the tarball installs one dependency, and none of the repository's sources", () => {
  expect(readdirSync(join(project, "node_modules")).filter((name) => !/^[.@]/.test(name))).toEqual(["caper", "zod"]);
  expect(readdirSync(join(project, "node_modules/caper/dist/app"))).not.toContain("tests");
});

test("on Node 20, as an ordinary user without Docker, it starts and runs a first command", async () => {
  const env = { PATH: `${nodes[20]}:/usr/bin:/bin`, DOCKER_HOST: `unix://${project}/no-engine.sock` };
  expect(await expectFirstRun(caper, env, isRoot() ? NOBODY : undefined)).toMatch(/Runtime +local/);
});

test("on Node 24, with Docker and no C compiler, it starts and runs a first command", async () => {
  for (const name of ["id", "git", "sh", "tee"]) symlinkSync(findProgram(name) ?? name, join(nodes[24], name));
  expect(await expectFirstRun(caper, { PATH: nodes[24], DOCKER_HOST: await testEngine() })).toMatch(/Runtime +docker/);
});

test("its client is typed for a strict TypeScript project", async () => {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: "nodenext",
    types: ["node"],
    typeRoots: [inRoot("node_modules/@types")],
  };
  writeFiles(project, {
    "tsconfig.json": JSON.stringify({ compilerOptions, files: ["use.ts"] }),
    "use.ts":
      'import { CaperClient } from "caper";\nconst wrong: number = (await new CaperClient().run("ls")).state;\n',
  });
  const { stdout } = await startProcess(inRoot("node_modules/.bin/tsc"), [], { cwd: project }).done;
  expect(stdout.match(/error TS\d+.*/g)).toEqual([expect.stringMatching(/not assignable to type 'number'/)]);
});
