import { beforeAll, expect, test } from "vitest";
import { inRoot } from "@/scripts/build/inputs";
import { startCaper, type TestCaper } from "../support/caper";
import { tempFolder } from "../support/cleanup";
import { startProcess } from "../support/process";
import { cookiesOf } from "./support/browser-cookie";

const MALFORMED = ["%ff", "%", "%zz", "%e2%82", "%ed%a0%80", "a%00b"];

let caper: TestCaper;

beforeAll(async () => {
  caper = await startCaper();
});

async function refusal(path: string, body?: object): Promise<string> {
  const response = await caper.fetch(path, { as: "admin", body });
  expect([response.status, response.headers.get("content-type")], path).toEqual([400, "application/problem+json"]);
  return (await response.json()).detail;
}

test.each([
  [{ task: "x".repeat(20_001) }, "task is longer than 20000 characters"],
  [{ task: 1 }, "task must be a string"],
  [{ session: "x".repeat(201) }, "session is longer than 200 characters"],
  [{ session: "" }, "session is empty"],
  [{ machine: "x".repeat(256) }, "machine is longer than 255 characters"],
  [{ cwd: "/d".repeat(5000) }, "cwd is longer than 4095 bytes"],
  [{ cwd: "/é".repeat(1400) }, "cwd is longer than 4095 bytes"],
  [{ timeoutMs: 86_400_001 }, "timeoutMs is more than 86400000"],
])("a submission's fault is named for what it is (%#)", async (fields, cause) => {
  expect(await refusal("/api/v1/commands", { command: "true", cwd: "/tmp", ...fields })).toMatch(
    new RegExp(`^${cause}[^.]*\\.$`),
  );
});

test("so is a decision's, and a labelled set's", async () => {
  const decide = (fields: object): Promise<string> =>
    refusal("/api/v1/commands/a1/decision", { verdict: "commit", reportHash: "h", ...fields });
  expect(await decide({ comment: "x".repeat(4001) })).toContain("comment is longer than 4000 characters");
  expect(await decide({ reportHash: "x".repeat(201) })).toContain("reportHash is longer than 200 characters");
  expect(await decide({ reportHash: "" })).toContain("reportHash is empty");
  expect(await refusal(`/api/v1/labelled-sets?name=${"x".repeat(101)}`, {})).toContain("longer than 100 characters");
});

test.each(MALFORMED)("every route refuses %s in its address with a problem", async (bad) => {
  const reads = [`v1/commands/${bad}`, `v1/commands/${bad}/report`, `auth/${bad}`, bad];
  for (const path of reads) expect(await refusal(`/api/${path}`)).toContain("malformed escape");
  for (const path of [`commands/${bad}/cancel`, `worker/commands/${bad}/report`]) {
    expect(await refusal(`/api/v1/${path}`, {})).toContain("malformed escape");
  }
});

test("a route's query is not guessed at, and well-formed escapes reach the route", async () => {
  expect(await refusal("/api/v1/commands?session=%ff")).toContain("malformed escape");
  expect((await caper.fetch("/api/v1/commands?session=100%25%C3%A9")).status).toBe(200);
  for (const id of ["%25ff", "%C3%A9"]) {
    expect(await (await caper.fetch(`/api/v1/commands/${id}`)).json()).toMatchObject({ code: "not-found" });
  }
});

test("every page says what is wrong with a malformed address, and fails on no well-formed one", async () => {
  const cookie = cookiesOf(await fetch(await caper.signInLink(), { redirect: "manual" }));
  const open = (path: string): Promise<Response> => fetch(caper.url + path, { headers: { cookie } });
  for (const page of ["commands", "sessions", "invite", "policies/versions", "tuning/rescores", "_next/static"]) {
    for (const bad of MALFORMED) {
      const response = await open(`/${page}/${bad}`);
      expect([response.status, await response.text()]).toEqual([400, expect.stringContaining("malformed escape")]);
    }
    expect((await open(`/${page}/%25ff`)).status, page).toBeLessThan(500);
  }
  expect((await open("/audit?q=100%")).status).toBe(200);
});

test.each([
  ["is too deep", 'for _ in $(seq 30); do mkdir "$0" && cd "$0"; done'],
  ["no longer exists", 'mkdir "$0" && cd "$0" && rmdir "../$0"'],
])("the CLI says so when the current folder %s", async (cause, enter) => {
  for (const args of [["run", "--", "true"], ["mcp"], ["install", "claude", "--dry-run"]]) {
    const cli = [process.execPath, inRoot("dist/caper.cjs"), ...args];
    const options = { cwd: tempFolder(), env: caper.env, input: "" };
    const { done } = startProcess("bash", ["-c", `${enter}; exec "$@"`, "d".repeat(200), ...cli], options);
    expect(await done).toMatchObject({ code: 69, stderr: expect.stringContaining(`The current folder ${cause}`) });
  }
});
