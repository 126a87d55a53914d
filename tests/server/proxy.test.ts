import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { createServer as createTlsServer } from "node:tls";
import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { modelFromEnv } from "@/lib/approver/model";
import { freePort } from "@/lib/machine/ports";
import { routedFetch } from "@/lib/machine/proxy/fetch";
import { proxyFor } from "@/lib/machine/proxy/settings";
import { createToken } from "@/lib/server/team/tokens";
import { build } from "@/scripts/build/parts";
import { CaperClient } from "@/sdk/client";
import { listen, startHttp, startUpstreamProxy } from "@/tests/gate/support/servers";
import { tempFolder } from "@/tests/support/cleanup";
import { useDatabase } from "@/tests/support/database";
import { startModel } from "@/tests/support/model";
import { untilChecked } from "@/tests/support/model-check";
import { startCli } from "@/tests/support/process";
import { until } from "@/tests/support/until";
import { AppClient } from "@/worker/host/app-client";
import { type App, startApp } from "./support/app";
import { cookiesOf } from "./support/browser-cookie";
import { addDeveloper, addPerson, HOLD_ALL } from "./support/developer";
import { type OidcProvider, startOidcProvider } from "./support/oidc-provider";

// No resolver knows these names. Only the proxy, which leads every name to loopback, can reach them.
const NAMED_IN_CERTIFICATE = "secure.corp.test";
const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(tempFolder("tls"), name));
let proxy: Awaited<ReturnType<typeof startUpstreamProxy>>;
let receiver: Awaited<ReturnType<typeof startHttp>>;
let provider: OidcProvider;
let app: App;
let modelUrl: string;
let secureApp: string;

/** The https address of a TLS server that stands before a plain one. */
async function secured(url: string): Promise<string> {
  const { port, pathname } = new URL(url);
  const front = createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, (socket) => {
    const back = connect(Number(port), "127.0.0.1").on("error", () => socket.destroy());
    socket.on("error", () => back.destroy());
    socket.pipe(back).pipe(socket);
  });
  return `https://${NAMED_IN_CERTIFICATE}:${(await listen(front)).port}${pathname.replace(/\/$/, "")}`;
}

function setProxy(env = proxy.env): void {
  for (const name of ["http_proxy", "https_proxy", "all_proxy", "no_proxy"]) {
    vi.stubEnv(name, "");
    vi.stubEnv(name.toUpperCase(), env[name.toUpperCase()] ?? "");
  }
}

beforeAll(async () => {
  const subject = ["-subj", "/CN=test", "-addext", `subjectAltName=DNS:${NAMED_IN_CERTIFICATE}`];
  const kind = ["-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"];
  execFileSync("openssl", ["req", ...kind, ...subject, "-keyout", key, "-out", cert], { stdio: "ignore" });
  await Promise.all([useDatabase(), build("cli")]);
  [proxy, receiver, provider] = await Promise.all([
    startUpstreamProxy(),
    startHttp(),
    startOidcProvider("id.corp.test"),
  ]);
  const model = await startModel([{ status: 500 }]);
  modelUrl = await secured(model.url);
  app = await startApp({
    ...{ ...proxy.env, ...provider.env, ...model.env },
    NODE_EXTRA_CA_CERTS: cert,
    OPENAI_BASE_URL: modelUrl,
    CAPER_WEBHOOK_URL: `http://hooks.corp.test:${receiver.port}/held`,
    CAPER_WEBHOOK_SECRET: "signing-secret",
  });
  secureApp = await secured(app.url);
});
afterEach(() => void vi.unstubAllEnvs());

describe("behind a proxy that needs a password", () => {
  test("the app reaches its model over https", async () => {
    expect((await untilChecked(app.url, await createToken({ role: "agent" }))).state).toBe("passed");
    expect(proxy.requests).toContain(`CONNECT ${new URL(modelUrl).host}`);
  });

  test("the app delivers its webhook", async () => {
    const held = await (await addDeveloper(app.url, HOLD_ALL)).run();
    const { body, headers } = await until("the delivery", () => receiver.requests[0]);
    expect(JSON.parse(body.toString()).caper.id).toBe(held.id);
    expect(headers["caper-signature"]).toMatch(/^v1=/);
  });

  test("a person signs in with OIDC", async () => {
    const { email } = await addPerson("auditor");
    const started = await fetch(`${app.url}/api/auth/sign-in/social`, {
      method: "POST",
      headers: { "content-type": "application/json", origin: app.url },
      body: JSON.stringify({ provider: "oidc", callbackURL: "/team" }),
    });
    const callback = provider.authorize((await started.json()).url, { sub: email, email, email_verified: true });
    const response = await fetch(callback, { redirect: "manual", headers: { cookie: cookiesOf(started) } });
    expect(response.headers.get("location")).toBe("/team");
    expect(proxy.requests.join()).toMatch(/id\.corp\.test:\d+\/keys/);
  });

  test("the CLI reaches the app over https, but not under a name that the certificate lacks", async () => {
    const dev = await addDeveloper(app.url);
    const CAPER_TOKEN = await createToken({ role: "agent", email: dev.email });
    const { id } = await dev.run();
    const wait = (CAPER_URL: string) =>
      startCli(["show", id, "--json"], { env: { ...proxy.env, CAPER_URL, CAPER_TOKEN, NODE_EXTRA_CA_CERTS: cert } })
        .done;
    expect(await wait(secureApp)).toMatchObject({ code: 0, stderr: "" });
    expect((await wait(secureApp.replace("secure.", "other."))).stderr).toContain("ERR_TLS_CERT_ALTNAME_INVALID");
  });

  test("the SDK and the worker reach the app over http", async () => {
    setProxy();
    const url = app.url.replace("127.0.0.1", "caper.corp.test");
    const token = await createToken({ role: "agent" });
    expect((await new CaperClient({ url, token }).status()).caller.role).toBe("agent");
    const worker = new AppClient(url, token, "some-worker");
    // The app's own refusal of an agent's token, twice, since the second call may reuse the connection.
    for (const _ of [1, 2]) await expect(worker.post("/register", {})).rejects.toMatchObject({ code: "forbidden" });
    worker.close();
  });

  test("a certificate that nobody vouches for is refused, as without a proxy", async () => {
    setProxy();
    const model = modelFromEnv({ CAPER_MODEL: "m", OPENAI_BASE_URL: modelUrl });
    const { call } = await model.ask({ version: "", system: "", user: "", ids: [], releasable: [] });
    expect(call.error).toMatch(/self.signed/);
  });

  test("loopback is reached directly", async () => {
    setProxy({ HTTP_PROXY: `http://127.0.0.1:${await freePort()}` });
    const client = new CaperClient({ url: app.url, token: await createToken({ role: "agent" }) });
    expect((await client.status()).caller.role).toBe("agent");
  });
});

test("a proxy's fault is named without its password, and nothing counts as sent", async () => {
  const faults = {
    [proxy.env.HTTPS_PROXY.replace("p%40ss", "wrong-word")]: /proxy at 127.0.0.1:\d+.*407/,
    [`http://staff:wrong-word@127.0.0.1:${await freePort()}`]: /proxy at 127.0.0.1:\d+: ECONNREFUSED/,
    "socks5://staff:wrong-word@127.0.0.1:1": /HTTPS_PROXY is not an http.*NO_PROXY/,
  };
  for (const [HTTPS_PROXY, cause] of Object.entries(faults)) {
    setProxy({ HTTPS_PROXY });
    const error = await new CaperClient({ url: secureApp, token: "token" }).status().catch((error) => error);
    expect(error).toMatchObject({ code: "unreachable", message: expect.stringMatching(cause) });
    expect(error.message).not.toContain("wrong-word");
  }
});

test("a redirect is followed as fetch would, and the key stays with its own origin", async () => {
  const target = await startHttp();
  const moved = await startHttp((_, response) =>
    response.writeHead(308, { location: `http://127.0.0.1:${target.port}/new` }).end(),
  );
  const url = `http://127.0.0.1:${moved.port}`;
  const init = { method: "POST", body: "question", headers: { authorization: "Bearer key" } };
  await expect(routedFetch(url, { ...init, redirect: "error" })).rejects.toThrow("redirect");
  expect((await routedFetch(url, { ...init, redirect: "manual" })).status).toBe(308);
  expect(await (await routedFetch(url, init)).text()).toBe("hello\n");
  expect(target.requests.map(({ body, headers }) => [String(body), headers.authorization])).toEqual([
    ["question", undefined],
  ]);
});

test("this machine and what NO_PROXY names get no proxy, however they are spelled", () => {
  const env = { https_proxy: " proxy.test:3128\r", NO_PROXY: "*.Corp.test., [fd00::1]:443  10.0.0.0/8,10.0.0.0/99," };
  const own = Object.values(networkInterfaces()).flatMap((list) => list.filter(({ family }) => family === "IPv4"));
  const direct = ["localhost", "a.localhost", "127.1", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0", "A.CORP.test."];
  const isProxied = (host: string) => proxyFor(new URL(`https://${host}`), env) !== undefined;
  expect([...direct, "[fd00:0::1]", "10.9.8.7", ...own.map(({ address }) => address)].filter(isProxied)).toEqual([]);
  expect(["notcorp.test", "localhost.test", "[fd00::1]:8443"].map(isProxied)).toEqual([true, true, true]);
  const outside = new URL("https://api.test");
  expect(proxyFor(outside, { ...env, NO_PROXY: "*" })).toBeUndefined();
  expect(proxyFor(outside, { HTTP_PROXY: "proxy.test:3128", ALL_PROXY: "socks5://proxy.test" })).toBeUndefined();
});
