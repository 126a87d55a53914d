import { execFileSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Coverage, hidesClones } from "@/lib/domain/policies/coverage";
import { repositoryName } from "@/lib/domain/policies/remotes";
import { DEFAULT_POLICY } from "@/lib/domain/policy";
import { amendmentFor } from "@/lib/server/network/always-allow";
import { KnownClones } from "@/worker/host/clones/known-clones";
import { remotesOf } from "@/worker/host/clones/remotes";
import { placesAtStart, placesOfReport } from "@/worker/host/places";
import { tempFolder } from "../support/cleanup";
import { makeWorkspace, writeFiles } from "../support/workspace";

const PAYMENTS = "github.com/acme/payments";
const workerHome = tempFolder("worker");
let home: string;
beforeEach(() => {
  home = tempFolder("home");
  vi.stubEnv("HOME", home).stubEnv("XDG_CONFIG_HOME", "");
});
afterEach(() => vi.unstubAllEnvs());

function cloneOf(remote) {
  const clone = makeWorkspace();
  clone.git("remote", "add", "origin", remote);
  return clone;
}

test.each([
  [PAYMENTS, "git@github.com:acme/payments.git"],
  [PAYMENTS, "https://name:p@ss@GitHub.com/Acme/Payments.git/"],
  [PAYMENTS, "ssh://git@ssh.github.com:443/acme/payments"],
  [PAYMENTS, "git+https://www.github.com/other/../acme//%70ayments?tab=readme"],
  ["gitlab.example.test/a/b/c", "ssh://git@gitlab.example.test:2222/a/b/c.git"],
  ["dev.azure.com/acme/shop/api", "https://acme@dev.azure.com/acme/shop/_git/api"],
  ["dev.azure.com/acme/shop/api", "git@ssh.dev.azure.com:v3/acme/shop/api"],
  ["dev.azure.com/acme/shop/api", "https://acme.visualstudio.com/DefaultCollection/shop/_git/api"],
  ["code.example.test/shop/api", "https://code.example.test/scm/shop/api.git"],
  ["gitbox:srv/api", "git@gitbox:/srv/api.git"],
  ["file:///srv/git/api", "file:///srv/git/api.git"],
])("%s is the name of %s, and of itself", (name, typed) => {
  expect([repositoryName(typed), repositoryName(name)]).toEqual([name, name]);
});

test("a relative folder, a Windows path or a bare host names no repository", () => {
  const typed = ["srv/payments", "./a.b/c", "~/code", "C:\\code", "C:/code", "github.com", "https://github.com/"];
  expect(typed.map(repositoryName)).toEqual(typed.map(() => undefined));
});

test("a clone's remotes are read as git reads them, through includes, insteadOf and SSH aliases", () => {
  writeFiles(home, {
    ".gitconfig": '[url "https://github.com/"]\r\n\tinsteadOf = gh: ; short\r\n',
    ".ssh/config": "Host other\n  HostName elsewhere.test\nHost work personal\n  HostName=github.com\n",
  });
  const included = makeWorkspace();
  writeFiles(included.path, { ".git/more": '[Remote "up"] URL = "git@github.com:acme/pay"ments # ours\n' });
  included.git("config", "include.path", "more");
  expect(included.git("remote", "get-url", "up").trim()).toBe("git@github.com:acme/payments");
  for (const { path } of [included, cloneOf("gh:acme/payments"), cloneOf("git@work:acme/payments.git")]) {
    expect(remotesOf(path).current).toContain(PAYMENTS);
  }
});

test("a clone of a local clone has that one's remotes, also after its own is gone", () => {
  const [origin, top] = [cloneOf(`https://${PAYMENTS}`), join(home, "copy")];
  origin.git("clone", "-q", ".", top);
  expect(remotesOf(top).current).toContain(PAYMENTS);
  origin.git("-C", top, "remote", "remove", "origin");
  expect(remotesOf(top)).toMatchObject({ current: [], clonedFrom: expect.arrayContaining([PAYMENTS]) });
});

test("a pipe in the place of git's settings does not stop the worker", () => {
  const { path } = makeWorkspace();
  rmSync(join(path, ".git/config"));
  execFileSync("mkfifo", [join(path, ".git/config")]);
  expect(remotesOf(path).current).toEqual([]);
});

test("a worker remembers a clone's remotes across a restart, and a move that copies", () => {
  const [clone, file, to] = [cloneOf(`https://${PAYMENTS}`), join(home, "clones.json"), join(home, "moved")];
  new KnownClones(file).look([clone.path]);
  clone.git("remote", "set-url", "origin", "https://github.com/me/toy");
  const known = new KnownClones(file);
  expect(known.look([clone.path])).toEqual([{ top: clone.path, first: [PAYMENTS], others: ["github.com/me/toy"] }]);
  known.expectMove(clone.path, to);
  cpSync(clone.path, to, { recursive: true });
  expect(known.look([to])).toEqual([{ top: to, first: [], others: [PAYMENTS, "github.com/me/toy"] }]);
});

test("an expected folder trusts only the remotes of the clone that was moved there, or that it is a worktree of", () => {
  const [clone, known] = [cloneOf(`https://${PAYMENTS}`), new KnownClones(join(home, "clones.json"))];
  const [made, moved, tree] = ["made", "moved", "tree"].map((name) => join(home, name));
  known.look([clone.path]);
  known.expectNew([made, moved, tree]);
  known.expectMove(clone.path, moved);
  for (const top of [made, moved]) cpSync(clone.path, top, { recursive: true });
  clone.git("worktree", "add", "-q", tree);
  expect(known.look([made, moved, tree]).map(({ first }) => first)).toEqual([[], [PAYMENTS], [PAYMENTS]]);

  rmSync(moved, { recursive: true });
  cpSync(cloneOf("https://github.com/me/toy").path, moved, { recursive: true });
  expect(known.look([moved])).toEqual([{ top: moved, first: [], others: [PAYMENTS, "github.com/me/toy"] }]);
});

test("a worktree or a local clone of a clone whose remote was edited has that one's past", () => {
  const [clone, known] = [cloneOf(`https://${PAYMENTS}`), new KnownClones(join(home, "clones.json"))];
  known.look([clone.path]);
  clone.git("remote", "set-url", "origin", "https://github.com/me/toy");
  known.look([clone.path]);
  clone.git("worktree", "add", "-q", join(home, "tree"));
  clone.git("clone", "-q", ".", join(home, "copy"));
  const found = known.look([join(home, "tree"), join(home, "copy")]);
  expect(found.map(({ others }) => others.toSorted())).toEqual([0, 1].map(() => [PAYMENTS, "github.com/me/toy"]));
});

test("always allowing a host amends the repository's own policy, and not its owner's", () => {
  const places = {
    start: "/pay",
    links: [],
    repositories: ["/pay"],
    clones: [{ top: "/pay", first: [PAYMENTS], others: [] }],
  };
  const target = { host: "api.example.test", port: 443, addresses: [], onWorker: false };
  const request = { workspace: "/pay", places, target, access: "read", secrets: [], carried: [], acts: [] };
  expect(amendmentFor(request, { workspace: "github.com/acme" })).toMatchObject({
    folder: PAYMENTS,
    followed: "github.com/acme",
  });
});

test("a clone's policy takes the place of the default, and of no other", () => {
  const scopes = ["", "/strict", "/free/pay/docs", "github.com/acme", PAYMENTS];
  const active = scopes.map((workspace, version) => ({ workspace, version, policy: DEFAULT_POLICY }));
  const clones = [
    { top: "/free/pay", first: [PAYMENTS], others: [] },
    { top: "/free/pay/lib", first: ["github.com/acme/lib"], others: [] },
    { top: "/free/late", first: [], others: [PAYMENTS] },
    { top: "/strict/pay", first: [PAYMENTS], others: [] },
  ];
  const coverage = new Coverage(active, { clones });
  const at = (path) => coverage.at(path).map(({ workspace }) => workspace);
  expect(["/free/pay/a", "/free/pay/docs/a", "/free/pay/lib/a", "/free/late/a", "/strict/pay/a"].map(at)).toEqual([
    [PAYMENTS],
    ["/free/pay/docs"],
    [PAYMENTS, "github.com/acme"],
    ["", PAYMENTS],
    ["/strict", PAYMENTS],
  ]);
  expect([at("github.com/acme/other"), at("github.com/acme2/other")]).toEqual([["github.com/acme"], [""]]);
  expect([hidesClones(undefined, active), hidesClones(undefined, active.slice(0, 3))]).toEqual([true, false]);
});

test.each([
  ["listed", (top) => ({ files: [{ path: `${top}/.git/config` }], folds: [] })],
  ["folded", (top) => ({ files: [], folds: [{ path: top, entries: [".git/config"] }] })],
  ["sampled", (top) => ({ files: [], folds: [{ path: top, samples: [{ path: `${top}/.git/config` }] }] })],
])("a repository that one command makes with a remote keeps the default policy too: %s", (name, report) => {
  vi.stubEnv("CAPER_HOME", workerHome);
  const top = join(home, name);
  placesOfReport(placesAtStart(home, []), JSON.stringify(report(top)));
  cpSync(cloneOf(`https://${PAYMENTS}`).path, top, { recursive: true });
  expect(placesAtStart(top, []).clones).toEqual([{ top, first: [], others: [PAYMENTS] }]);
});
