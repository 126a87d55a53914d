import { readdirSync } from "node:fs";
import { inRoot } from "./build/inputs";
import { build } from "./build/parts";
import { step } from "./build/step";

// `npm run bench` measures speed, and `npm run bench -- NAME [ARGUMENTS]` runs bench/NAME.ts.
const names = readdirSync(inRoot("bench")).flatMap((file) => /^(.+)\.ts$/.exec(file)?.[1] ?? []);
const given = process.argv.slice(2);
const [name = "", ...args] = given[0] === undefined || given[0].startsWith("-") ? ["speed", ...given] : given;
if (names.includes(name)) {
  await build("prisma");
  process.exitCode = step(process.execPath, ["scripts/run.mjs", `bench/${name}.ts`, ...args]) ? 0 : 1;
} else {
  console.error(`There is no benchmark named "${name}". Choose from: ${names.join(", ")}.`);
  process.exitCode = 2;
}
