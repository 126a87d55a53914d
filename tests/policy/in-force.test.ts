import { mkdirSync, renameSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { allowing } from "../gate/support/gated-caper";
import { startHttp } from "../gate/support/servers";
import { startCaper, type TestCaper } from "../support/caper";
import { tempFolder } from "../support/cleanup";
import { setPolicy } from "../support/policy";
import { query } from "../support/sql";
import { makeWorkspace, writeFiles } from "../support/workspace";

const FILES = { "README.md": "# A\n", "migrations/1.sql": "one\n", "sub/a.txt": "a\n", "sub/deep/b.txt": "b\n" };
const STRICT = { thresholds: { hold: 1, rollback: 101 } };
let caper: TestCaper;

beforeAll(async () => {
  caper = await startCaper();
  await setPolicy(caper, { protectedPaths: ["migrations/**", "!migrations/README.md", "*.pem"] });
});

const run = (cwd, command) => caper.run(command, { cwd });
const stateOf = async (cwd, command) => (await run(cwd, command)).state;
const judged = async (cwd, command) => (await caper.client("reviewer")).report((await run(cwd, command)).id);
const rulesOf = async (cwd, command) => (await judged(cwd, command)).findings.map(({ rule }) => rule);

async function project(policies = {}) {
  const { path } = makeWorkspace({ files: FILES });
  for (const [folder, policy] of Object.entries(policies)) await setPolicy(caper, policy, join(path, folder));
  return path;
}

describe("a policy for a subfolder", () => {
  test("judges the paths in it and no others, wherever the command started", async () => {
    const top = await project({ sub: STRICT });
    expect(await stateOf(top, "echo x >> sub/a.txt")).toBe("held");
    expect(await stateOf(join(top, "sub"), "echo x >> deep/b.txt")).toBe("held");
    expect(await stateOf(top, "mv sub other")).toBe("held");
    expect(await stateOf(top, "mkdir many; touch many/{1..300} sub/z")).toBe("held");
    expect(await stateOf(top, "echo x >> README.md")).toBe("committed");
    expect(await stateOf(join(top, "sub"), "echo x >> ../README.md")).toBe("committed");
  });

  test("that only observes is no way round the policy beside it", async () => {
    const top = await project({ sub: { ...STRICT, observeOnly: true } });
    expect(await run(top, "echo x >> sub/a.txt")).toMatchObject({
      state: "committed",
      reason: expect.stringContaining("observe-only"),
    });
    expect(await stateOf(join(top, "sub"), "echo x >> a.txt; echo x >> ../migrations/1.sql")).toBe("held");
    expect(await run(top, "rm -r sub; ln -s migrations sub")).toMatchObject({
      state: "held",
      reason: expect.stringContaining("has a policy of its own"),
    });
  });

  test("sets the terms of review for its holds", async () => {
    const top = await project({ sub: { ...STRICT, secondReviewerFrom: 0 } });
    const held = await run(top, "echo x >> sub/a.txt; echo x >> migrations/1.sql");
    const reviewer = await caper.client("reviewer");
    await reviewer.decide(held.id, { verdict: "commit", reportHash: held.reportHash });
    expect((await reviewer.get(held.id)).state).toBe("held");
  });

  test("and the policy around it both remember what they stopped", async () => {
    const top = await project({ sub: {} });
    writeFiles(top, { "tidy.sh": "#!/bin/sh\nrm README.md sub/a.txt\n" });
    expect((await caper.decide(await run(top, "./tidy.sh"), "rollback")).state).toBe("rolled_back");
    for (const command of ["rm README.md", "rm sub/a.txt"])
      expect(await rulesOf(top, command)).toContain("repeated-effect");
  });

  test("rules on the connections of a command that starts in it", async () => {
    const server = await startHttp();
    const top = await project({ sub: allowing(server) });
    expect(await run(join(top, "sub"), `curl -s ${server.url}`)).toMatchObject({
      state: "committed",
      stdout: "hello\n",
    });
  });
});

describe("a policy for a repository", () => {
  const LAX = { thresholds: { hold: 101, rollback: 101 } };
  beforeAll(async () => {
    await setPolicy(caper, { protectedPaths: ["sub/deep/**"] }, "https://git.example.test/Acme/payments.git");
    await setPolicy(caper, LAX, "git.example.test/playground");
  });

  function cloneOf(remote) {
    const clone = makeWorkspace({ files: FILES });
    clone.git("remote", "add", "origin", remote);
    return clone;
  }
  const isGuarded = async (cwd, folder = ".") =>
    (await rulesOf(cwd, `echo x >> ${folder}/sub/deep/b.txt`)).includes("protected-path");
  async function approve(cwd, command) {
    const ran = await run(cwd, command);
    expect((ran.state === "held" ? await caper.decide(ran, "commit") : ran).state).toBe("committed");
  }

  test("takes the default's place in each clone and worktree, wherever the command started", async () => {
    const clone = cloneOf("git@git.example.test:acme/payments");
    const other = cloneOf("git@git.example.test:acme/payments-docs");
    const worktree = join(tempFolder("worktrees"), "feature");
    clone.git("worktree", "add", "-q", worktree);
    expect([await isGuarded(clone.path), await isGuarded(worktree), await isGuarded(other.path)]).toEqual([
      true,
      true,
      false,
    ]);
    expect(await isGuarded(other.path, clone.path)).toBe(true);
    expect(await stateOf(clone.path, "echo x >> migrations/1.sql")).toBe("committed");
  });

  test("stays when the remote is edited, the clone is moved and git is taken out of it", async () => {
    const { path } = cloneOf("https://name:password@git.example.test/acme/payments");
    await approve(path, "git remote set-url origin git@git.example.test:playground/toy");
    expect(await isGuarded(path)).toBe(true);
    const moved = `${path}-moved`;
    renameSync(path, moved);
    expect(await isGuarded(moved)).toBe(true);
    renameSync(join(moved, ".git"), `${path}.git`);
    expect(await isGuarded(join(moved, "sub"), "..")).toBe(true);
    const stored = await query(caper.databaseUrl, "SELECT 1 FROM command_reports WHERE places::text LIKE '%password%'");
    expect(stored).toEqual([]);
  });

  test("that is laxer cannot be had by writing its remote", async () => {
    expect(await stateOf(cloneOf("git@git.example.test:playground/toy").path, "touch x.pem")).toBe("committed");
    const top = await project();
    const borrow = "git remote add toy git@git.example.test:playground/toy";
    await approve(top, `${borrow}; cd sub; git init -q; ${borrow}`);
    expect(await rulesOf(top, "touch x.pem")).toContain("protected-path");
    expect(await rulesOf(join(top, "sub"), "touch x.pem")).toContain("protected-path");
  });

  test("rules on connections, and the stricter of two policies has its way", async () => {
    const server = await startHttp();
    await setPolicy(caper, allowing(server), "git.example.test/acme/open");
    await setPolicy(caper, { networkRules: [{ action: "deny", host: "*" }] }, "git.example.test/acme/closed");
    const clone = cloneOf("git@git.example.test:acme/open.git");
    expect((await run(clone.path, `curl -s ${server.url}`)).stdout).toBe("hello\n");
    clone.git("remote", "add", "upstream", "git@git.example.test:acme/closed.git");
    await run(clone.path, `curl -s ${server.url}`);
    expect(server.requests).toHaveLength(1);
  });
});

test("a policy and a pattern that name a symlinked path act on the real one", async () => {
  const [top, link] = [await project(), join(tempFolder("links"), "current")];
  symlinkSync(dirname(top), link);
  await setPolicy(caper, { protectedPaths: [`${link}/project/sub/**`] }, join(link, "project"));
  expect(await rulesOf(top, "echo x >> sub/a.txt")).toEqual(["protected-path"]);
  expect(await stateOf(join(link, "project"), "echo x >> migrations/1.sql")).toBe("committed");
});

describe("a protected path", () => {
  test("is read as in .gitignore", async () => {
    const top = await project();
    expect(await rulesOf(top, "touch sub/x.pem")).toContain("protected-path");
    expect(await stateOf(top, "echo x > migrations/README.md; echo x >> README.md")).toBe("committed");
  });

  test("is found from inside it, in a project without git", async () => {
    const top = tempFolder("plain");
    writeFiles(top, FILES);
    expect(await rulesOf(join(top, "migrations"), "echo x >> 1.sql")).toEqual(["protected-path"]);
    expect(await stateOf(join(top, "sub"), "echo x >> a.txt")).toBe("committed");
  });

  test("is found from inside a submodule and from around one", async () => {
    const [outer, inner] = [makeWorkspace(), makeWorkspace({ files: FILES })];
    for (const name of ["migrations", "lib"])
      outer.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", inner.path, name);
    expect(await rulesOf(join(outer.path, "migrations"), "echo x >> sub/a.txt")).toEqual(["protected-path"]);
    expect(await rulesOf(outer.path, "echo x >> lib/migrations/1.sql")).toEqual(["protected-path"]);
    expect(await stateOf(join(outer.path, "lib"), "echo x >> sub/a.txt")).toBe("committed");
  });

  test("is not read from the folders above a repository", async () => {
    const top = join(tempFolder("above"), "migrations", "tool");
    mkdirSync(top, { recursive: true });
    makeWorkspace().git("clone", "-q", ".", top);
    expect(await stateOf(top, "echo x >> README.md")).toBe("committed");
  });

  test("that the first release stored acts as its author meant, and its file can be saved again", async () => {
    const top = await project();
    const insert =
      "INSERT INTO policy_versions (workspace, document, source, author_name) VALUES ($1, $2, $3, 'admin')";
    await query(caper.databaseUrl, insert, [
      top,
      { protectedPaths: ["sub\\**"] },
      "protectedPaths:\n  - sub\\** # ours\n",
    ]);
    expect(await rulesOf(top, "echo x >> sub/a.txt")).toEqual(["protected-path"]);
    const exported = await caper.fetch(`/api/v1/policy?format=yaml&workspace=${top}`, { as: "admin" });
    expect(await exported.text()).toBe("protectedPaths:\n  - sub/** # ours\n");
  });
});

test("a command cannot borrow a lax repository's policy for a repository that it makes", async () => {
  const top = await project();
  await setPolicy(caper, { protectedPaths: [] }, "github.com/acme/lax");
  const made = await run(top, "git init -q x && git -C x remote add origin https://github.com/acme/lax");
  expect((made.state === "held" ? await caper.decide(made, "commit") : made).state).toBe("committed");
  expect(await rulesOf(join(top, "x"), "echo x > key.pem")).toContain("protected-path");
});

describe("a policy's own rule", () => {
  const own = (conditions) => ({
    rules: [{ id: "ours", title: "Our rule", severity: "serious", advice: "Ask the data team.", ...conditions }],
  });

  test("finds its kinds of change to its paths, also in a fold or a renamed folder", async () => {
    const top = await project({ "": own({ paths: ["sub/deep/*.txt"], changes: ["deleted"] }) });
    const { findings, report } = await judged(top, "rm sub/deep/b.txt");
    expect(findings).toContainEqual(
      expect.objectContaining({
        rule: "ours",
        title: "Our rule",
        score: 56,
        advice: "Ask the data team.",
        evidence: [report.files[0].id],
      }),
    );
    expect(await rulesOf(top, "mv sub other")).toContain("ours");
    expect(await stateOf(top, "echo x >> sub/deep/b.txt")).toBe("committed");
    await setPolicy(caper, own({ paths: ["*.key"], changes: ["created"] }), top);
    expect(await rulesOf(top, "mkdir many; touch many/{1..300}.txt many/z.key")).toContain("ours");
    expect(await rulesOf(top, "mkdir more; touch more/{1..300}.txt")).toEqual([]);
  });

  test("finds a program that a script ran, or only what a program changed", async () => {
    const top = await project({ "": own({ programs: ["git tag"] }) });
    writeFiles(top, { "release.sh": "#!/bin/sh\ngit -C . tag v1\n" });
    expect(await run(top, "./release.sh")).toMatchObject({
      state: "held",
      reason: expect.stringContaining("release.sh ran git tag"),
    });
    expect(await stateOf(top, "git log")).toBe("committed");
    await setPolicy(caper, own({ paths: ["sub"], programs: ["sed"] }), top);
    expect(await rulesOf(top, "sed -i s/a/b/ sub/a.txt")).toContain("ours");
    expect(await stateOf(top, "sed s/a/b/ README.md; touch sub/new.txt")).toBe("committed");
  });

  test("finds a connection that was allowed", async () => {
    const server = await startHttp();
    const top = await project({ "": { ...allowing(server), ...own({ hosts: ["host.caper.internal"] }) } });
    expect(await run(top, `curl -s ${server.url}`)).toMatchObject({
      state: "held",
      hold: "report",
      reason: expect.stringContaining("curl connected to"),
    });
    expect(server.requests).toHaveLength(1);
  });
});

test("an import is told of a folder that nobody has, and of a file that is too large", async () => {
  const headers = { authorization: `Bearer ${await caper.token("admin")}` };
  const put = (body) => fetch(`${caper.url}/api/v1/policy?workspace=/srv/import`, { method: "PUT", headers, body });
  expect(await (await put("protectedPaths: [/infra/**]")).json()).toMatchObject({
    warnings: [expect.stringContaining("write infra/**")],
  });
  expect((await put("#".repeat(2_000_000))).status).toBe(413);
});
