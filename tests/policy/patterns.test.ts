import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { PathPatterns } from "@/lib/domain/policies/path-patterns";
import { patternMistakes, patternWarnings, upgradePatterns } from "@/lib/domain/policies/pattern-checks";
import { tryPath } from "@/lib/domain/policies/try-path";
import { makeWorkspace } from "../support/workspace";

const ANCHORS = {
  roots: ["/p"],
  links: [
    { path: "~", real: "/home/u" },
    { path: "/srv/current", real: "/data/v2" },
  ],
};
const covers = (patterns, path) =>
  new PathPatterns(patterns, ANCHORS).covers(path.startsWith("/") ? path : `/p/${path}`, false);

test("a list of patterns covers the files that git itself would ignore", () => {
  const folders = ["", "a/", "b/", "a/b/", "b/a/", ".c/", "a/b/a/", "(d)/"];
  const files = folders.flatMap((folder) => ["x.pem", "y.md", ".env", "z+1"].map((name) => folder + name));
  const project = makeWorkspace({ files: {}, untracked: Object.fromEntries(files.map((file) => [file, ""])) });
  const name = fc.constantFrom(
    "a",
    "b",
    ".c",
    "(d)",
    "*",
    "**",
    "*.pem",
    "y.md",
    "?",
    "[ab]",
    "[!a]",
    ".*",
    "z+1",
    "x*",
  );
  const pattern = fc
    .tuple(fc.constantFrom("", "", "!"), fc.array(name, { minLength: 1, maxLength: 3 }), fc.constantFrom("", "", "/"))
    .map(([sign, names, end]) => sign + names.join("/") + end)
    // This one is an extended glob here.
    .filter((text) => !text.startsWith("!("));
  fc.assert(
    fc.property(fc.array(pattern, { minLength: 1, maxLength: 4 }), (patterns) => {
      writeFileSync(join(project.path, ".git/info/exclude"), patterns.join("\n"));
      const { stdout } = spawnSync("git", ["check-ignore", "--stdin"], {
        cwd: project.path,
        input: files.join("\n"),
        encoding: "utf8",
      });
      // Caper also protects the `a` of `a/**` where it is a file.
      const isExtra = (file) =>
        patterns.some(
          (text) =>
            /^[^!].*\/\*\*\/?$/.test(text) && covers([text.replace(/(\/\*\*)+\/?$/, "").replace(/^/, "./")], file),
        );
      const ignored = new Set(stdout.split("\n"));
      expect(
        files.filter((file) => covers(patterns, file) !== ignored.has(file) && (ignored.has(file) || !isExtra(file))),
      ).toEqual([]);
    }),
    { seed: 18, numRuns: 300 },
  );
});

test.each([
  [["*.pem"], "certs/x.pem", true],
  [["*.pem"], "/tmp/x.pem", false],
  [["migrations/**"], "docs/migrations/a", false],
  [["migrations/**"], "migrations/a\nb/c", true],
  [["migrations/**", "!migrations/README.md"], "migrations/README.md", false],
  [["migrations/**", "!migrations/README.md"], "migrations/1.sql", true],
  [["migrations/**", "!migrations/README.md"], "src/a.ts", false],
  [["./Makefile"], "lib/Makefile", false],
  [["*.{pem,key}"], "a/b.key", true],
  [["src/@(a|b)/**"], "src/b/c", true],
  [["app/(shop)/[id]/**"], "app/(shop)/[id]/page.tsx", true],
  [["#notes"], "#notes", true],
  [["/etc/**"], "/etc/hosts", true],
  [["/etc/**"], "etc/hosts", false],
  [["~/.config/tool"], "/home/u/.config/tool/a", true],
  [["~/"], "/home/u/a", true],
  [["/srv/current/keys/**"], "/data/v2/keys/a", true],
])("%j covers %j: %s", (patterns, path, expected) => {
  expect(covers(patterns, path)).toBe(expected);
});

test.each([
  ["config/app.yaml", "/p/config", "moved", true],
  ["config/*/key", "/p/config/prod", "moved", true],
  ["config/**/key", "/p/config/a/b", "moved", true],
  ["config/app.yaml", "/p/src", "moved", false],
  ["*.pem", "/p/src", "moved", false],
  ["*.pem", "/p/src", "unlisted", true],
  ["*.pem", "/p/node_modules", "generated", false],
  ["src/**/*.sql", "/p/src/__pycache__", "generated", false],
  ["dist/keep", "/p/dist", "generated", true],
  ["/srv/current/keys/**", "/data", "moved", true],
])("%s may cover something in %s, which is %s: %s", (pattern, folder, unseen, expected) => {
  expect(new PathPatterns([pattern], ANCHORS).mayCoverInside(folder, unseen)).toBe(expected);
});

test.each([
  [["certs\\**"], "write certs/**"],
  [["“*.pem”"], "curly quotes"],
  [['"*.pem"'], "quotes"],
  [["!a/README.md", "a/**"], "must come after"],
  [[" "], "empty"],
])("%j is refused", (patterns, words) => {
  expect(patternMistakes(patterns)).toEqual([{ index: 0, message: expect.stringContaining(words) }]);
});

test("a pattern that probably does nothing gets a warning", () => {
  const warn = (...patterns) => patternWarnings(patterns, (folder) => folder === "/data").join();
  expect(warn("/infra/**")).toContain("write infra/**");
  expect(warn("/Makefile")).toContain("write ./Makefile");
  expect(warn("../shared/**")).toContain("matches nothing");
  expect(warn("$HOME/.ssh")).toContain("~/");
  expect(warn("migrations", "!migrations/README.md")).toContain("has no effect");
  expect(warn("/etc/**", "/data/**", "~/x", "migrations/**", "!migrations/README.md", "!*.md")).toBe("");
});

test.each([
  [["certs\\**"], ["certs/a"], ["src/a"]],
  [["“*.pem”"], ["a/b.pem"], ["a/b"]],
  [["a\\.txt"], ["a.txt"], ["b.txt"]],
  [["/infra/**"], ["infra/a", "/infra/a"], ["src/a"]],
  [["!m/README.md", "m/**"], ["m/1.sql"], ["m/README.md", "src/a"]],
  [
    ["!src/**", "!docs"],
    ["a", "lib/b/c"],
    ["src/a/b", "docs/a"],
  ],
])("%j as the first release stored it protects what its author meant, and can be saved again", (stored, kept, free) => {
  const patterns = upgradePatterns(stored);
  expect([...kept, ...free].filter((path) => covers(patterns, path))).toEqual(kept);
  expect(patternMistakes(patterns)).toEqual([]);
});

test("trying a path names the pattern that decides", () => {
  const lines = "*.pem\n!test/*.pem";
  expect(tryPath(lines, "./certs/x.pem", "")).toBe("Protected by *.pem");
  expect(tryPath(lines, "/srv/app/test/x.pem", "/srv/app")).toBe("Not protected, because of !test/*.pem");
  expect(tryPath(lines, "a.txt", "")).toBe("Not protected.");
});
