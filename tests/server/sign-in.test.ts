import { beforeAll, describe, expect, test, vi } from "vitest";
import type { Status } from "@/lib/domain/command";
import { viewerFor } from "@/lib/server/auth/browser-session";
import { callerForToken } from "@/lib/server/auth/caller";
import { acceptInvitation, localPath, setPassword, signInWithPassword, updateAccount } from "@/lib/server/auth/sign-in";
import { db } from "@/lib/server/db";
import { newId } from "@/lib/server/ids";
import { readSettings } from "@/lib/server/settings";
import { invite, listInvitations, revokeInvitation } from "@/lib/server/team/invitations";
import { changeRole, setDisabled } from "@/lib/server/team/people";
import { createSignInLink } from "@/lib/server/team/sign-in-link";
import { createToken, createTokenFor, isTokenValid, listTokens, revokeTokenAs } from "@/lib/server/team/tokens";
import { useDatabase } from "@/tests/support/database";
import { type App, startApp } from "./support/app";
import { cookieFor, cookiesOf } from "./support/browser-cookie";
import { databaseText } from "./support/database-text";
import { addPerson, callerAs } from "./support/developer";
import { entraToken, type OidcProvider, oktaAnswers, startOidcProvider } from "./support/oidc-provider";

// Server actions get their request from Next, and here there is none.
vi.mock("next/headers", () => ({ headers: async () => new Headers() }));

const PASSWORD = "a long enough password";
const ADMINS = "7c0e5b1a-93d2-4f68-8a17-5e2b6c4d9f30";
let app: App;
let provider: OidcProvider;
beforeAll(async () => {
  await useDatabase();
  provider = await startOidcProvider();
  app = await startApp({
    ...provider.env,
    CAPER_OIDC_ADMIN_GROUPS: ADMINS,
    CAPER_OIDC_REVIEWER_GROUPS: "Platform team, reviewers",
  });
});

function post(path: string, body: object, headers: Record<string, string> = { origin: app.url }) {
  const init = { method: "POST", body: JSON.stringify(body) };
  return fetch(app.url + path, { ...init, headers: { "content-type": "application/json", ...headers } });
}

async function roleOf(cookie: string) {
  const response = await fetch(`${app.url}/api/v1/status`, { headers: { cookie } });
  return response.ok ? ((await response.json()) as Status).caller.role : null;
}

async function invited(role = "reviewer", inviter?: string) {
  const email = `${newId()}@example.test`;
  const { url } = await invite(await callerAs("admin", inviter), { email, role });
  return { email, secret: url.split("/").at(-1) ?? "", name: "Invited person", password: PASSWORD };
}

const eventsOf = (kind: string, containing: string) =>
  db.auditEvent.count({ where: { kind, data: { contains: containing } } });

test("the first sign-in link makes the first admin, works once, and is in the audit history", async () => {
  const link = await createSignInLink(app.url);
  const [first, second] = [await fetch(link, { redirect: "manual" }), await fetch(link, { redirect: "manual" })];
  expect(first.headers.get("set-cookie")).toMatch(/HttpOnly.*SameSite=Lax/i);
  expect([first.headers.get("location"), await roleOf(cookiesOf(first))]).toEqual(["/", "admin"]);
  expect([second.headers.get("location"), cookiesOf(second)]).toEqual(["/sign-in?error=link_expired", ""]);
  expect(await eventsOf("user.signed_in", '"link"')).toBe(1);
});

test("the last admin can be neither demoted nor disabled", async () => {
  await createSignInLink(app.url);
  const { id } = await db.user.findFirstOrThrow({ where: { role: "admin" } });
  await expect(changeRole(await callerAs("admin"), id, "auditor")).rejects.toThrow("needs an admin");
  await expect(setDisabled(await callerAs("admin"), id, true)).rejects.toThrow("needs an admin");
});

test("a disabled person's link leads to the sign-in page, which says why", async () => {
  const { id, email } = await addPerson("reviewer");
  const link = await createSignInLink(app.url, email);
  await setDisabled(await callerAs("admin"), id, true);
  const response = await fetch(link, { redirect: "manual" });
  expect([response.headers.get("location"), cookiesOf(response)]).toEqual(["/sign-in?error=disabled", ""]);
  await expect(createSignInLink(app.url, email)).rejects.toThrow("is disabled");
});

test.each([
  ["disabled", async (id) => setDisabled(await callerAs("admin"), id, true)],
  ["demoted", async (id) => changeRole(await callerAs("admin"), id, "reviewer")],
])("the open invitations of an admin who is %s let nobody in, and others' still do", async (_, remove) => {
  const [leaving, staying] = [await addPerson("admin"), await addPerson("admin")];
  const [theirs, others] = [await invited("admin", leaving.email), await invited("auditor", staying.email)];
  const midRequest = await callerAs("admin", leaving.email);
  await remove(leaving.id);
  await expect(acceptInvitation(theirs)).rejects.toThrow("revoked");
  await expect(invite(midRequest, { email: theirs.email, role: "admin" })).rejects.toThrow("no longer an admin");
  expect(await eventsOf("invitation.revoked", theirs.email)).toBe(1);
  await acceptInvitation(others);
});

describe("a name", () => {
  async function rename(email: string, name: string) {
    const viewer = await viewerFor(new Headers({ cookie: await cookieFor(app.url, email) }));
    if (!viewer) throw new Error("Not signed in.");
    await updateAccount(viewer, { name, email });
    return nameOf(email);
  }
  const nameOf = async (email: string) => (await db.user.findUniqueOrThrow({ where: { email } })).name;

  test("that two people have is shown with their addresses, in the history too", async () => {
    const [first, second] = [await addPerson("reviewer"), await invited()];
    expect(await rename(first.email, "Night Reviewer")).toBe("Night Reviewer");
    await acceptInvitation({ ...second, name: "night  revie\u200bwer" });
    expect(await nameOf(first.email)).toBe(`Night Reviewer (${first.email})`);
    expect(await rename(second.email, "Night Reviewer")).toBe(`Night Reviewer (${second.email})`);
    const agent = await callerForToken(await createToken({ role: "agent", email: second.email }));
    expect(agent?.actor.name).toContain(second.email);
    const joining = await db.auditEvent.findFirst({
      where: { kind: "user.created", data: { contains: second.email } },
    });
    expect(joining?.actorName).toContain(second.email);
  });

  test("that another once had, that is Caper's own or that could pass for another gets the address too", async () => {
    const [first, { email }] = [await addPerson("reviewer"), await addPerson("reviewer")];
    await rename(first.email, "Day Reviewer");
    await rename(first.email, "Dusk Reviewer");
    for (const name of ["Day Reviewer", "approver", "Dusk R\u0435viewer", `Somebody (${first.email})`]) {
      expect(await rename(email, name)).toBe(`${name} (${email})`);
    }
    expect([await rename(email, "Dawn Reviewer"), await rename(first.email, "Day Reviewer")]).toEqual([
      "Dawn Reviewer",
      "Day Reviewer",
    ]);
  });
});

describe("passwords", () => {
  test("nobody can sign up, and an invitation lets one person in with its role", async () => {
    const person = await invited("auditor");
    expect((await post("/api/auth/sign-up/email", person)).status).toBe(404);
    await expect(acceptInvitation({ ...person, password: "short" })).rejects.toThrow("at least 10");
    await acceptInvitation(person);
    await expect(acceptInvitation(person)).rejects.toThrow("was used");
    expect(await roleOf(cookiesOf(await post("/api/auth/sign-in/email", person)))).toBe("auditor");
  });

  test("a revoked invitation lets nobody in", async () => {
    const person = await invited();
    const invitation = (await listInvitations()).find(({ email }) => email === person.email);
    await revokeInvitation(await callerAs("admin"), invitation?.id ?? "");
    await expect(acceptInvitation(person)).rejects.toThrow("revoked");
  });

  test("after ten wrong ones even the right one must wait, on every replica and from any address", async () => {
    const person = await invited();
    await acceptInvitation(person);
    const guess = (index: number) =>
      post(
        "/api/auth/sign-in/email",
        { ...person, password: "a wrong password" },
        { origin: app.url, "x-forwarded-for": `192.0.2.${index}` },
      );
    const statuses = (await Promise.all(Array.from({ length: 12 }, (_, index) => guess(index)))).map(
      ({ status }) => status,
    );
    expect(statuses.sort()).toEqual([...Array(10).fill(401), 429, 429]);
    await expect(signInWithPassword(person)).rejects.toThrow("Too many attempts");
    const { id: actorId } = await db.user.findUniqueOrThrow({ where: { email: person.email } });
    expect(await db.auditEvent.count({ where: { kind: "user.sign_in_failed", actorId } })).toBe(10);
  });

  test("changing one needs the current one, and signs the person out elsewhere", async () => {
    const { email } = await addPerson("reviewer");
    const [here, elsewhere] = [await cookieFor(app.url, email), await cookieFor(app.url, email)];
    const viewer = await viewerFor(new Headers({ cookie: here }));
    if (!viewer) throw new Error("Not signed in.");
    await setPassword(viewer, { password: PASSWORD });
    await expect(setPassword(viewer, { password: "another password" })).rejects.toThrow("current password");
    expect([await roleOf(here), await roleOf(elsewhere)]).toEqual(["reviewer", null]);
    expect((await post("/api/auth/sign-in/email", { email, password: PASSWORD })).status).toBe(200);
  });

  test("a lost one can be replaced after signing in with a link", async () => {
    const person = await invited();
    await acceptInvitation(person);
    const viewer = await viewerFor(new Headers({ cookie: await cookieFor(app.url, person.email) }));
    if (!viewer) throw new Error("Not signed in.");
    await setPassword(viewer, { password: "another password" });
    expect((await post("/api/auth/sign-in/email", person)).status).toBe(401);
    expect((await post("/api/auth/sign-in/email", { ...person, password: "another password" })).status).toBe(200);
  });
});

describe("OIDC", () => {
  async function arrive(claims, userinfo?, headers = {}) {
    const started = await post(
      "/api/auth/sign-in/social",
      { provider: "oidc", callbackURL: "/team", errorCallbackURL: "/sign-in" },
      { origin: app.url, ...headers },
    );
    const callback = provider.authorize((await started.json()).url, claims, userinfo);
    const response = await fetch(callback, { redirect: "manual", headers: { cookie: cookiesOf(started) } });
    return { location: response.headers.get("location"), role: await roleOf(cookiesOf(response)) };
  }
  const signIn = (claims) => arrive({ sub: claims.email, email_verified: true, ...claims });
  const refused = (error: string) => ({ location: `/sign-in?error=${error}`, role: null });
  const newAddress = () => `${newId()}@example.test`;

  test("signs in an invited person with the invitation's role, and again later", async () => {
    const { email } = await invited();
    expect(await signIn({ email, role: "admin" })).toEqual({ location: "/team", role: "reviewer" });
    expect((await listInvitations()).map((open) => open.email)).not.toContain(email);
    expect((await signIn({ email })).role).toBe("reviewer");
    expect(await eventsOf("user.created", email)).toBe(1);
  });

  test("signs in a member of the team until they are disabled", async () => {
    const { id, email } = await addPerson("auditor");
    expect((await signIn({ email })).role).toBe("auditor");
    await setDisabled(await callerAs("admin"), id, true);
    expect(await signIn({ email })).toEqual({ location: expect.stringContaining("error=disabled"), role: null });
  });

  test("gives a member's account to no later holder of their address, who can still be invited", async () => {
    const { email } = await addPerson("auditor");
    expect((await signIn({ email })).role).toBe("auditor");
    const successor = { email, email_verified: true, sub: newId() };
    expect(await arrive(successor)).toEqual(refused("address_taken"));
    expect(await eventsOf("user.provider_connected", successor.sub)).toBe(0);
    expect((await arrive(successor, {}, { "x-caper-invitation": (await invited()).secret })).role).toBe("reviewer");
    expect([(await signIn({ email })).role, (await arrive(successor)).role]).toEqual(["auditor", "reviewer"]);
  });

  test("refuses a stranger, an unverified address and a token meant for another app", async () => {
    expect(await signIn({ email: "stranger@example.test" })).toEqual({
      location: expect.stringContaining("error=not_invited"),
      role: null,
    });
    for (const { email } of [await invited(), await addPerson("reviewer")]) {
      expect((await signIn({ email, email_verified: false })).role).toBeNull();
      expect((await signIn({ email, aud: "another-app" })).role).toBeNull();
    }
  });

  test("takes Entra ID's address only with xms_edov, and Okta's only from the same person's userinfo", async () => {
    for (const { email } of [await invited(), await addPerson("reviewer")]) {
      for (const more of [{}, { xms_edov: false }, { groups: [ADMINS] }]) {
        expect(await arrive(entraToken(email, more))).toEqual(refused("unverified"));
      }
      for (const more of [{ email_verified: false }, { sub: "another" }, { email: newAddress() }]) {
        expect((await arrive(...oktaAnswers(email, more))).role).toBeNull();
      }
      expect((await arrive(entraToken(email, { xms_edov: true }))).role).toBe("reviewer");
    }
    for (const { email } of [await invited(), await addPerson("reviewer")]) {
      expect(await arrive(...oktaAnswers(email, { isDown: true }))).toEqual(refused("provider_silent"));
      expect((await arrive(...oktaAnswers(email))).role).toBe("reviewer");
    }
  });

  test("needs no verified address from an invitation's link or a signed-in account, nor afterwards", async () => {
    const [{ email, secret }, member] = [await invited("auditor"), await addPerson("reviewer")];
    const [joiner, own] = [entraToken(member.email, { email: undefined }), entraToken(member.email)];
    expect(await arrive(joiner, {}, { "x-caper-invitation": "wrong" })).toEqual(refused("unverified"));
    expect((await arrive(joiner, {}, { "x-caper-invitation": secret })).role).toBe("auditor");
    expect(await eventsOf("user.created", email)).toBe(1);

    const connect = { "x-caper-connect": "1", cookie: await cookieFor(app.url, member.email) };
    expect(await arrive(own, {}, { ...connect, cookie: "" })).toEqual(refused("signed_out"));
    expect((await arrive(joiner, {}, connect)).location).toBe("/account?error=connected_elsewhere");
    expect((await arrive(own, {}, connect)).role).toBe("reviewer");
    expect([(await arrive(joiner)).role, (await arrive(own)).role]).toEqual(["auditor", "reviewer"]);
  });

  test("gives the strongest role of a person's groups at each sign-in, with no invitation", async () => {
    await addPerson("admin");
    const email = newAddress();
    const token = entraToken(email, { xms_edov: true });
    expect(await arrive({ ...token, groups: ["others"] })).toEqual(refused("not_invited"));
    expect((await arrive({ ...token, groups: ["reviewers", ADMINS] })).role).toBe("admin");
    const [adminToken, agentToken] = [
      await createToken({ role: "admin", email }),
      await createToken({ role: "agent", email }),
    ];
    expect((await arrive({ ...token, groups: ["reviewers"] })).role).toBe("reviewer");
    expect([await isTokenValid(adminToken), await eventsOf("user.role_changed", email)]).toEqual([false, 1]);

    const overage = {
      _claim_names: { groups: "src1" },
      _claim_sources: { src1: { endpoint: "https://graph.invalid" } },
    };
    expect(await arrive({ ...token, ...overage })).toEqual(refused("too_many_groups"));
    expect(await arrive(token)).toEqual(refused("no_groups"));
    expect(await isTokenValid(agentToken)).toBe(true);
    const cookie = await cookieFor(app.url, email);
    expect(await arrive({ ...token, groups: ["others"] })).toEqual(refused("not_in_group"));
    expect([await isTokenValid(agentToken), await roleOf(cookie)]).toEqual([false, null]);
  });

  test("reads Okta's groups from userinfo, and then no password outlasts the group", async () => {
    const person = await invited("auditor");
    await acceptInvitation(person);
    expect((await arrive(...oktaAnswers(person.email, { groups: ["Everyone"] }))).role).toBe("auditor");
    expect((await arrive(...oktaAnswers(person.email, { groups: ["Platform team"] }))).role).toBe("reviewer");
    expect((await post("/api/auth/sign-in/email", person)).status).toBe(403);
  });

  test("is not set up with Entra ID's address for any tenant", () => {
    const env = { CAPER_OIDC_ISSUER: "https://login.microsoftonline.com/common/v2.0", CAPER_OIDC_CLIENT_ID: "caper" };
    expect(() => readSettings(env)).toThrow("your own tenant");
  });
});

describe("tokens and roles", () => {
  test("a token is stored as a hash, and only its owner or an admin can revoke it", async () => {
    const owner = await callerAs("reviewer", (await addPerson("reviewer")).email);
    const secret = await createTokenFor(owner, { name: "laptop", role: "agent" });
    expect(await databaseText()).not.toContain(secret);
    const { id = "" } = (await listTokens(owner)).find(({ name }) => name === "laptop") ?? {};
    await expect(revokeTokenAs(await callerAs("reviewer", (await addPerson("reviewer")).email), id)).rejects.toThrow(
      "no such token",
    );
    await revokeTokenAs(owner, id);
    expect(await isTokenValid(secret)).toBe(false);
    expect([await eventsOf("token.created", id), await eventsOf("token.revoked", id)]).toEqual([1, 1]);
    await expect(createTokenFor(owner, { name: "stronger", role: "admin" })).rejects.toThrow("cannot own");
  });

  test("a demotion holds at once, for the person's browser and for their tokens", async () => {
    const { id, email } = await addPerson("reviewer");
    const [cookie, token] = [await cookieFor(app.url, email), await createToken({ role: "reviewer", email })];
    await changeRole(await callerAs("admin"), id, "auditor");
    expect([await roleOf(cookie), await isTokenValid(token)]).toEqual(["auditor", false]);
    expect(await eventsOf("user.role_changed", id)).toBe(1);
  });
});

describe("a browser", () => {
  test("cannot be made to change anything by another site", async () => {
    const cookie = await cookieFor(app.url);
    const cancel = async (headers: object) =>
      (await post("/api/v1/commands/none/cancel", {}, { cookie, ...headers })).status;
    expect([
      await cancel({}),
      await cancel({ origin: "null" }),
      await cancel({ origin: "http://127.0.0.1:1" }),
    ]).toEqual([403, 403, 403]);
    expect(await cancel({ origin: app.url })).toBe(404);
  });

  test("is sent on only to this site after signing in", () => {
    const asked = [
      "/audit?q=a",
      "//example.test",
      "/\\example.test",
      "/\t/example.test",
      "https://example.test",
      undefined,
    ];
    expect(asked.map(localPath)).toEqual(["/audit?q=a", "/", "/", "/", "/", "/"]);
  });

  test("runs only the scripts that carry the page's own nonce", async () => {
    const nonces = [];
    for (const path of ["/sign-in", "/sign-in", "/no-such-page"]) {
      const response = await fetch(app.url + path);
      const policy = response.headers.get("content-security-policy") ?? "";
      const nonce = /script-src 'nonce-([^']+)' 'strict-dynamic';/.exec(policy)?.[1];
      expect(policy).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
      const scripts = (await response.text()).match(/<script[^>]*>/g) ?? [];
      expect(scripts.length).toBeGreaterThan(0);
      expect(scripts.filter((tag) => !tag.includes(`nonce="${nonce}"`))).toEqual([]);
      nonces.push(nonce);
    }
    expect(new Set(nonces).size).toBe(3);
  });
});
