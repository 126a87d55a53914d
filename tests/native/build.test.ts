import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inRoot } from "@/scripts/build/inputs";
import { tempFolder } from "@/tests/support/cleanup";
import { compileScript } from "@/worker/host/runtimes/programs";
import { Frame, Order } from "@/worker/sandbox/run/tags";
import { NATIVE, SOURCES } from "./sanitised";

function output(program: string, args: string[], cwd = NATIVE): string {
  return execFileSync(program, args, { cwd, encoding: "utf8", env: { ...process.env, LC_ALL: "C" } });
}

test("caper-sys is static and position-independent, with read-only relocations and no executable stack", () => {
  const program = join(tempFolder(), "caper-sys");
  output("sh", ["-c", compileScript(program)]);
  const headers = output("readelf", ["--wide", "--file-header", "--segments", "--dynamic", program]);
  expect(headers).toMatch(/Type: +DYN/);
  expect(headers).not.toMatch(/INTERP|NEEDED|TEXTREL/);
  expect(headers).toContain("GNU_RELRO");
  expect(headers).toMatch(/\(FLAGS(_1)?\).*NOW/);
  expect(headers).toMatch(/GNU_STACK.* RW +0x/);
  expect(spawnSync(program, { encoding: "utf8" }).stderr).toMatch(/^usage: caper-sys/);
});

// The C library brings its own checks into a static program, so only a fault shows that our code has them too.
test.each([
  ["buffer overflow detected", "char small[8]; strcpy(small, args[1]); return puts(small);"],
  [
    "stack smashing detected",
    "char small[8], *volatile to = small; for (char *from = args[1]; *from; ) *to++ = *from++; return puts(small);",
  ],
])("a program built the same way stops with: %s", (words, body) => {
  const folder = tempFolder();
  const source = `#include <stdio.h>\n#include <string.h>\nint main(int count, char **args) { ${body} }`;
  writeFileSync(join(folder, "main.c"), source);
  output("sh", ["-c", compileScript("faulty")], folder);
  const { signal, stderr } = spawnSync("./faulty", ["x".repeat(40)], { cwd: folder, encoding: "utf8" });
  expect({ signal, stderr }).toEqual({ signal: "SIGABRT", stderr: expect.stringContaining(words) });
});

test("no C files depend on each other in a circle", () => {
  const folder = tempFolder();
  output("cc", ["-c", ...SOURCES.map((name) => join(NATIVE, name))], folder);
  const objects = SOURCES.map((name) => name.replace(/c$/, "o"));
  const symbols = [...output("nm", ["-A", "-g", "-P", ...objects], folder).matchAll(/^(\S+): (\S+) (\w)/gm)];
  const homes = new Map(symbols.filter(([, , , type]) => type !== "U").map(([, file, name]) => [name, file]));
  const uses = symbols.flatMap(([, file, name]) => (homes.has(name) ? [`${file} ${homes.get(name)}`] : []));
  expect(uses).toContain("run.o observe.o");
  expect(spawnSync("tsort", { input: uses.join("\n"), encoding: "utf8" })).toMatchObject({ stderr: "", status: 0 });
});

test.each([
  ["FRAME", Frame],
  ["ORDER", Order],
])("the %s tags are distinct, and the same in C and TypeScript", (prefix, tags) => {
  const header = readFileSync(inRoot("worker/sandbox/native/tags.h"), "utf8");
  const inC = [...header.matchAll(new RegExp(`^ +${prefix}_(\\w+) = '(.)',`, "gm"))].map(([, name, tag]) => [
    name,
    tag,
  ]);
  expect(inC).toEqual(Object.entries(tags).map(([name, tag]) => [name.replace(/[A-Z]/g, "_$&").toUpperCase(), tag]));
  expect(new Set(Object.values(tags)).size).toBe(inC.length);
});
