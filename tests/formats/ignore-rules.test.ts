import { expect, test } from "vitest";
import { IgnorePatterns } from "@/worker/sandbox/report/git/ignore-rules";
import { makeWorkspace } from "../support/workspace";
import { entryAt } from "./entry";

function rulesAt(top: string): IgnorePatterns {
  return new IgnorePatterns({ entry: entryAt, list: () => [] }, top);
}

test("a file is ignored exactly when git ignores it", () => {
  const ignoreFiles = {
    ".gitignore":
      "# notes\nbuild/\n!build/kept\n*.log\n!keep.log\n/top\nout/*\n!out/src\n\\#draft\n lead\nb*[0-9]/\nOBJ\n",
    "build/.gitignore": "!inner\n",
    "app/.gitignore": "\uFEFF!build/\r\n!*.log\r\n/local\r\n!b[[]1]2/\r\n",
    "docs/.gitignore": "a/**/z\ntrailing  \n",
  };
  const names = [
    ...["build/kept", "build/inner", "lib/build", "lib/a.log", "keep.log", "top", "lib/top", "out/a", "out/src/a"],
    ...["#draft", "# notes", " lead", "lead", "obj", "OBJ", "app/build/a", "app/build/OBJ", "app/a.log", "app/local"],
    ...["app/x/local", "app/b[1]2/a", "app/b3/a", "docs/a/b/c/z", "docs/z", "docs/trailing", "...", "new\nline.log"],
  ];
  const { path, git } = makeWorkspace({
    untracked: { ...ignoreFiles, ...Object.fromEntries(names.map((name) => [name, ""])) },
  });
  const byGit = git("ls-files", "-z", "--others", "--ignored", "--exclude-standard").split("\0");
  const rules = rulesAt(path);
  const ignored = names.filter((name) => rules.ignores(`${path}/${name}`));
  expect(ignored).toEqual(names.filter((name) => byGit.includes(name)));
  expect(ignored).toContain("build/kept");
});

test("broken and backtracking patterns neither throw nor hide the others", () => {
  const { path } = makeWorkspace({ untracked: { ".gitignore": `[z-a]\n[\na\\\n${"**/a/".repeat(9)}b\n*.o\n` } });
  const deep = `${path}/${"a/".repeat(200)}`;
  expect([`${deep}c`, `${deep}c.o`].map((file) => rulesAt(path).ignores(file))).toEqual([false, true]);
});
