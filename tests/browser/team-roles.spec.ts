import { readFileSync } from "node:fs";
import { type APIRequestContext, expect, request, test } from "@playwright/test";
import { PERSON_ROLES } from "@/lib/domain/roles";
import { startCaper, type TestCaper } from "../support/caper";
import { cleanUp, onCleanUp } from "../support/cleanup";
import { setPolicy } from "../support/policy";
import { query } from "../support/sql";
import { makeWorkspace } from "../support/workspace";
import { openAs } from "./dashboard";
import { button, HOLD_EVERYTHING, hold, readCommand } from "./review-fixtures";

const CALLERS = [...PERSON_ROLES, "agent", "worker", "anonymous"] as const;
type Caller = (typeof CALLERS)[number];

const ADMINS = ["admin"];
const DECIDERS = ["admin", "reviewer"];
const PEOPLE = [...PERSON_ROLES];

/** Who may call each server action. One that is not listed here fails the test. */
const ACTIONS: Record<string, readonly string[]> = {
  ...allow(CALLERS, "signIn", "signInWithProvider", "join", "saveTheme", "leave"),
  ...allow(
    PEOPLE,
    "saveProfile",
    "savePassword",
    "createToken",
    "revokeToken",
    "replaceSecret",
    "connectProvider",
    "findMatches",
    "verifyChain",
    "signChain",
  ),
  ...allow(DECIDERS, "submit", "runDemo", "decide", "undo", "cancel", "previewRewind", "createTerminalToken"),
  ...allow(DECIDERS, "saveLabel", "removeSet", "beginRescore", "stopRescore"),
  ...allow(
    ADMINS,
    "savePrice",
    "saveRetention",
    "saveThresholds",
    "previewPolicy",
    "savePolicyDraft",
    "addPolicy",
    "removePolicy",
    "revertTo",
    "checkModelAgain",
    "tryDraft",
  ),
  ...allow(ADMINS, "invitePerson", "withdrawInvitation", "saveRole", "saveDisabled", "saveShared"),
  ...allow(ADMINS, "removeWorker", "dismissMissingHook", "saveFloors"),
};

function allow(callers: readonly string[], ...names: string[]) {
  return Object.fromEntries(names.map((name) => [name, callers]));
}

/** The build lists every page and action, so a new one is tested without being named here. */
function manifest(name: string) {
  return JSON.parse(readFileSync(`dist/app/.next/server/${name}-manifest.json`, "utf8"));
}

let caper: TestCaper;
let held: Awaited<ReturnType<typeof hold>>;
let sessionId: string;
const clients = {} as Record<Caller, APIRequestContext>;

function urlOf(entry: string) {
  const id = entry.includes("/sessions/") ? sessionId : held.id;
  return entry.replace(/^(app)?\/\(\w+\)|\/(page|route)$/g, "").replace(/\[\w+\]/, id) || "/";
}

async function whoMay(call: (client: APIRequestContext) => Promise<boolean>) {
  const answers = await Promise.all(CALLERS.map((caller) => call(clients[caller])));
  return CALLERS.filter((_, index) => answers[index]);
}

test.beforeAll(async ({ browser }) => {
  caper = await startCaper();
  await setPolicy(caper, HOLD_EVERYTHING);
  held = await hold(caper, "echo 1 > a", { cwd: makeWorkspace().path });
  sessionId = (await query(caper.databaseUrl, "SELECT session_id FROM commands"))[0]?.session_id;
  await Promise.all(
    CALLERS.map(async (caller) => {
      const page =
        caller === "admin" || caller === "reviewer" || caller === "auditor"
          ? await openAs(browser, caper, caller)
          : undefined;
      const token = (caller === "agent" || caller === "worker") && (await caper.token(caller));
      clients[caller] = await request.newContext({
        baseURL: caper.url,
        storageState: await page?.context().storageState(),
        extraHTTPHeaders: { origin: caper.url, ...(token && { authorization: `Bearer ${token}` }) },
        maxRedirects: 0,
      });
      await page?.close();
      onCleanUp(() => clients[caller].dispose());
    }),
  );
});
test.afterAll(cleanUp);

test("each page opens only for a signed-in person, even when its layout is skipped", async () => {
  const pages = Object.keys(manifest("app-paths")).filter((entry) => /^\/\(dashboard\).*\/page$/.test(entry));
  expect(pages.length).toBeGreaterThanOrEqual(10);
  // What a browser sends when it already has the layout.
  const tree = JSON.stringify(["", { children: ["(dashboard)", { children: ["elsewhere", {}] }] }]);
  const navigation = { rsc: "1", "next-router-state-tree": encodeURIComponent(tree) };
  for (const url of pages.map(urlOf)) {
    const whole = await whoMay(async (client) => (await client.get(url)).status() !== 307);
    const alone = await whoMay(async (client) => {
      const body = await (await client.get(url, { headers: navigation, maxRedirects: 1 })).text();
      return !body.includes("NEXT_REDIRECT;replace;/sign-in");
    });
    expect({ url, whole, alone }).toEqual({ url, whole: PEOPLE, alone: PEOPLE });
  }
});

test("the live stream and a report's parts are only for those who may read", async () => {
  for (const part of ["download?part=report", "download?part=stdout", "files?report=0"]) {
    const allowed = await whoMay(
      async (client) => ![401, 403].includes((await client.get(`/commands/${held.id}/${part}`)).status()),
    );
    expect({ part, allowed }).toEqual({ part, allowed: PEOPLE });
  }
  const stream = async (role: Caller) => {
    const response = role === "anonymous" ? await fetch(`${caper.url}/live`) : await caper.fetch("/live", { as: role });
    await response.body?.cancel();
    return response.status;
  };
  expect(await Promise.all(CALLERS.map(stream))).toEqual([200, 200, 200, 403, 403, 401]);
});

test("an open stream ends, with nothing more sent, once its token is revoked", async () => {
  const response = await caper.fetch("/live", { as: "auditor" });
  await query(caper.databaseUrl, "UPDATE tokens SET revoked_at = now() WHERE role = 'auditor'");
  await new Promise((resolve) => setTimeout(resolve, 1100));
  await hold(caper, "echo afterwards", { cwd: makeWorkspace().path });
  expect(await response.text()).not.toContain("afterwards");
});

test("an auditor reads a held command but is offered no verdict", async ({ browser }) => {
  const page = await openAs(browser, caper, "auditor");
  await page.goto(held.url);
  await expect(page.locator("#files")).toBeVisible();
  await expect(button(page, "Commit")).toHaveCount(0);
});

test("each server action checks the role itself, and refuses another site's request", async () => {
  type Action = { exportedName: string; workers: object };
  const actions = Object.entries<Action>(manifest("server-reference").node);
  // Signing out comes last.
  actions.sort(([, a], [, b]) => Number(a.exportedName === "leave") - Number(b.exportedName === "leave"));
  for (const [id, { exportedName: name, workers }] of actions) {
    const url = urlOf(Object.keys(workers)[0] ?? "");
    const call = (client: APIRequestContext, args: unknown[], origin = caper.url) =>
      client.post(url, {
        headers: { "next-action": id, "content-type": "text/plain", origin },
        data: JSON.stringify(args),
      });

    if (name === "decide") {
      const args = [held.id, { verdict: "commit", reportHash: held.reportHash }];
      expect((await call(clients.admin, args, "http://elsewhere.example.test")).ok()).toBe(false);
      expect((await readCommand(caper, held)).state).toBe("held");
    }
    const allowed = await whoMay(async (client) => {
      const response = await call(client, ["none", "none"]);
      const sentToSignIn = name !== "leave" && response.headers()["x-action-redirect"]?.startsWith("/sign-in");
      return !sentToSignIn && !(await response.text()).includes("This needs the role");
    });
    expect({ name, allowed }).toEqual({ name, allowed: ACTIONS[name] });
  }
});
