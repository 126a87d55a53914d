import { beforeAll, describe, expect, test } from "vitest";
import { judged, SETUPS, startRig } from "../sandbox/rig";
import { recentGit } from "../support/tools";

let rig;
let PATH: string;

beforeAll(async () => {
  rig = await startRig(SETUPS[0]);
  PATH = `${await recentGit()}:${rig.env.PATH}`;
});

function repository(script: string) {
  const folder = rig.workspace({ "a.txt": "one\n" });
  rig.native(`set -e; export PATH=${PATH}; ${script}`, folder);
  return async (command: string) => {
    const staged = await rig.try(command, folder, { env: { PATH } });
    expect(staged.exitCode, staged.stderr).toBe(0);
    return { ...(await judged(staged)), events: staged.report.git.map(({ kind }) => kind), gaps: staged.report.gaps };
  };
}

describe.each(["sha1", "sha256"])("a reftable repository with %s", (format) => {
  let run;
  beforeAll(() => {
    run =
      repository(`git init -q -b main --ref-format=reftable --object-format=${format}; git add -A; git commit -qm Start
      seq 400 | sed 's|.*|create refs/tags/a-long-name-for-tag-& HEAD|' | git update-ref --stdin
      git checkout -qb topic; echo two > b.txt; git add b.txt; git commit -qm Topic; git checkout -q main
      for n in 1 2; do echo $n >> a.txt; git stash -q; done; git worktree add -q linked -b linked`);
  });

  test.each([
    ["git stash clear", ["stash_dropped"], "hold"],
    ["git stash drop -q stash@{1}", ["stash_dropped"], "hold"],
    ["git branch -qD topic", ["commits_unreachable"], "hold"],
    ["git tag -d a-long-name-for-tag-99", ["tag_moved"], "commit"],
    ["git checkout -q topic", ["branch_switched"], "commit"],
    ["git stash pop -q && git commit -qam More && git gc -q", [], "commit"],
    ["rm a.txt linked/a.txt", [], "commit"],
  ])("`%s`", async (command, events, verdict) =>
    expect(await run(command)).toMatchObject({ events, verdict, gaps: [] }),
  );
});

describe("Git LFS", () => {
  let run;
  beforeAll(() => {
    run = repository(`git init -q -b main; git lfs install --local; git lfs track '*.bin'
      head -c 5000 /dev/urandom > model.bin; git add -A; git commit -qm First; git branch old
      head -c 6000 /dev/urandom > model.bin; git commit -qam Second`);
  });

  test.each([
    ["git checkout -q old", "commit"],
    ["rm model.bin", "commit"],
    ["find .git/lfs/objects -size 6000c -delete", "commit"],
    ["find .git/lfs/objects -size 5000c -delete", "hold"],
    ["find .git/lfs/objects -size 6000c -delete; rm model.bin", "hold"],
  ])("`%s` gives %s", async (command, verdict) => {
    const result = await run(command);
    expect(result.verdict, result.reason).toBe(verdict);
  });
});

test.each([
  ["git update-index --split-index", "git stash -uq", "index"],
  [
    "git config core.repositoryformatversion 1; git config extensions.refStorage other",
    "rm -r .git/refs/heads",
    "refstorage",
  ],
])("a format that is not understood is a gap: %s", async (setUp, command, cause) => {
  const run = repository(`git init -q -b main; git add -A; git commit -qm Start; echo new > b.txt; ${setUp}`);
  expect(await run(command)).toMatchObject({
    verdict: "hold",
    gaps: expect.arrayContaining([expect.stringContaining(cause)]),
  });
});
