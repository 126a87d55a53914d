import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { beforeAll, expect, test, vi } from "vitest";
import { PERSON_ROLES, ROLES, type Role } from "@/lib/domain/roles";
import { createToken } from "@/lib/server/team/tokens";
import { inRoot } from "@/scripts/build/inputs";
import { useDatabase } from "@/tests/support/database";
import { type App, startApp } from "./support/app";
import { cookieFor } from "./support/browser-cookie";
import { addPerson } from "./support/developer";

// Server actions are called directly, with this as their request.
const request = vi.hoisted(() => ({ headers: new Headers() }));
vi.mock("next/headers", () => ({ headers: async () => request.headers }));
vi.mock("next/cache", () => ({ refresh: () => undefined }));

const PEOPLE: Role[] = [...PERSON_ROLES];
const REVIEWERS: Role[] = ["admin", "reviewer"];

/** Who may call what, written apart from the code's own table. The first match counts. */
const ROUTES: [RegExp, readonly Role[] | "anyone"][] = [
  [/ \/api\/(health|auth\/none|none)$/, "anyone"],
  [/^GET \/api\/v1\/(status|openapi\.json)$/, ROLES],
  [/^POST \/api\/v1\/worker\//, ["worker"]],
  [/^POST \/api\/v1\/enrolments$/, ["enrolment"]],
  [/^GET \/api\/v1\/commands(\/none(\/report)?)?$/, [...PEOPLE, "agent"]],
  [/^POST \/api\/v1\/tool-calls$/, [...REVIEWERS, "agent"]],
  [/^POST \/api\/v1\/commands(\/none\/(cancel|stop|grant|answer))?$/, [...REVIEWERS, "agent"]],
  [/^POST \/api\/v1\/commands\/none\/(decision|undo|rewind)$/, REVIEWERS],
  [/^GET \/api\/v1\/prompts$/, REVIEWERS],
  [/^GET /, PEOPLE],
  [/^POST \/api\/v1\/(labelled-sets|prompt-keys)$/, REVIEWERS],
  [/./, ["admin"]],
];

const ACTIONS: [RegExp, Role[] | "anyone"][] = [
  [/^\(entry\)\/|:(saveTheme|leave)$/, "anyone"],
  [/\/account\/|:(createToken|revokeToken|replaceSecret|verifyChain|signChain|findMatches)$/, PEOPLE],
  [/\/(team|workers|policies)\/|:(savePrice|saveRetention|saveThresholds|checkModelAgain)$/, ["admin"]],
  [/./, REVIEWERS],
];

const files = readdirSync(inRoot("app"), { recursive: true, encoding: "utf8" }).filter((file) => /\.tsx?$/.test(file));
const pathOf = (file: string) => `/${dirname(file)}`.replace(/\/\([^)]+\)/g, "").replace(/\[[^\]]+\]/g, "none") || "/";
const expected = <Who>(table: [RegExp, Who][], name: string) => table.find(([pattern]) => pattern.test(name))?.[1];

let app: App;
const cookies = new Map<Role, string>();
beforeAll(async () => {
  await useDatabase();
  app = await startApp();
  for (const role of PERSON_ROLES) cookies.set(role, await cookieFor(app.url, (await addPerson(role)).email));
});

test("every route admits exactly the roles it should, by token and by cookie", async () => {
  const tokens = new Map(await Promise.all(ROLES.map(async (role) => [role, await createToken({ role })] as const)));
  const routes = files.filter((file) => basename(file) === "route.ts");
  expect(routes.length).toBeGreaterThan(15);
  for (const file of routes) {
    const methods = Object.keys(await import(inRoot(`app/${file}`))).filter((name) => /^[A-Z]+$/.test(name));
    for (const method of methods) {
      const name = `${method} ${pathOf(file)}`;
      const statusWith = async (headers: Record<string, string>) => {
        const response = await fetch(app.url + pathOf(file), {
          method,
          headers: { origin: app.url, ...headers },
          redirect: "manual",
        });
        await response.body?.cancel();
        return response.status;
      };
      const allowed = expected(ROUTES, name);
      if (allowed === "anyone") continue;
      expect
        .soft([await statusWith({}), await statusWith({ authorization: "Bearer wrong" })], name)
        .toEqual([401, 401]);
      const callers = [
        ...[...tokens].map(([role, token]) => ({ role, headers: { authorization: `Bearer ${token}` } })),
        ...[...cookies].map(([role, cookie]) => ({ role, headers: { cookie } })),
      ];
      for (const { role, headers } of callers) {
        const status = await statusWith(headers);
        expect
          .soft(status === 403 ? "refused" : "admitted", `${name} as ${role}`)
          .toBe(allowed?.includes(role) ? "admitted" : "refused");
        expect.soft([401, 500], `${name} as ${role}`).not.toContain(status);
      }
    }
  }
});

test("every server action admits exactly the roles it should", async () => {
  const modules = files.filter((file) => readFileSync(inRoot(`app/${file}`), "utf8").includes('"use server"'));
  expect(modules.length).toBeGreaterThan(3);
  for (const file of modules) {
    const actions: Record<string, (...args: unknown[]) => Promise<unknown>> = await import(inRoot(`app/${file}`));
    for (const [action, call] of Object.entries(actions)) {
      const name = `${file}:${action}`;
      const allowed = expected(ACTIONS, name);
      if (allowed === "anyone") continue;
      // An action that lets the caller in then fails on these arguments, which is as far as it needs to get.
      const outcomeWith = async (cookie: string) => {
        request.headers = new Headers({ cookie });
        return JSON.stringify(await call(null, null).catch((error) => error.digest ?? error.message)) ?? "";
      };
      expect.soft(await outcomeWith(""), name).toContain("/sign-in");
      for (const [role, cookie] of cookies) {
        const isRefused = (await outcomeWith(cookie)).includes("This needs the role");
        expect.soft(isRefused, `${name} refuses ${role}`).toBe(!allowed?.includes(role));
      }
    }
  }
});

test("every page but the ways in sends a stranger to sign in", async () => {
  const pages = files.filter((file) => basename(file) === "page.tsx" && !file.startsWith("(entry)"));
  expect(pages.length).toBeGreaterThan(3);
  for (const file of pages) {
    const response = await fetch(app.url + pathOf(file), { redirect: "manual" });
    expect.soft(response.headers.get("location"), file).toMatch(/^\/sign-in/);
    // A layout's check is skipped when the browser navigates within it, so each page needs its own.
    expect.soft(readFileSync(inRoot(`app/${file}`), "utf8"), file).toMatch(/await require(Viewer|Permission)\(/);
  }
});
