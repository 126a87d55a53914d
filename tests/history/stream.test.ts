import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, beforeEach, expect, test } from "vitest";
import { freePort } from "@/lib/machine/ports";
import { appendAudit, CONSOLE, insertAudit } from "@/lib/server/audit/append";
import { hashAuditEvent } from "@/lib/server/audit/chain";
import { readDestination } from "@/lib/server/audit/stream/destination";
import { auditStreamer, resendFrom, streamStatus } from "@/lib/server/audit/stream/stream";
import { db } from "@/lib/server/db";
import { query } from "@/lib/server/db/sql";
import { tempFolder } from "../support/cleanup";
import { useDatabase } from "../support/database";
import { type Receiver, startReceiver } from "./otlp-receiver";

let receiver: Receiver;

const environment = (more = {}) => ({ CAPER_AUDIT_STREAM: "otlp", OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url, ...more });
const stream = (more) => auditStreamer(environment(more))();
const status = () => streamStatus(environment());
const endPause = () => db.auditStream.updateMany({ data: { waitUntil: new Date(0) } });
const allSeqs = async () => Array.from({ length: await db.auditEvent.count() }, (_, row) => row + 1);

beforeAll(async () => {
  await useDatabase();
  receiver = await startReceiver();
  const actor = { type: "user", id: "u1", name: "Zoë 清" } as const;
  const data = { verdict: "rollback", to: "rolling_back", score: 0 };
  await appendAudit(db, { kind: "network.decision", actor, commandId: "c1", reason: "Not there\n", data });
  await query(insertAudit(Array(449).fill({ kind: "token.created", actor: CONSOLE, reason: "" })));
});
beforeEach(async () => {
  Object.assign(receiver, { kept: [], answer: () => undefined });
  await db.auditStream.updateMany({
    data: { sentSeq: 0, failures: 0, error: null, rejected: 0, waitUntil: new Date(0) },
  });
});

test.each([
  ["http/protobuf", "none"],
  ["http/protobuf", "gzip"],
  ["http/json", "none"],
])("as %s with compression %s, the log system gets the chain, and can check it", async (protocol, compression) => {
  await stream({
    OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
    OTEL_EXPORTER_OTLP_COMPRESSION: compression,
    OTEL_EXPORTER_OTLP_HEADERS: "Authorization=Basic%20YTpi==, x-team = docs ,",
    OTEL_RESOURCE_ATTRIBUTES: "deployment.environment.name=prod",
  });
  expect(receiver.seqs()).toEqual(await allSeqs());
  expect(receiver.kept[0]).toMatchObject({
    path: "/v1/logs",
    headers: { authorization: "Basic YTpi==", "x-team": "docs" },
    resource: { "service.name": "caper", "deployment.environment.name": "prod" },
  });
  const records = receiver.kept.flatMap((request) => request.records);
  expect(records[0]).toMatchObject({
    eventName: "caper.network.decision",
    severityNumber: 13,
    severityText: "WARN",
    observedTimeUnixNano: expect.stringMatching(/^\d{19}$/),
    body: { stringValue: "Decided a connection: Deny (Zoë 清). Not there\n" },
    attributes: { "caper.outcome": "Deny", "caper.score": 0 },
  });
  for (const { attributes, timeUnixNano } of records) {
    const field = (name) => attributes[`caper.${name}`] ?? null;
    const row = {
      ...Object.fromEntries(["seq", "kind", "reason", "data"].map((name) => [name, field(`audit.${name}`)])),
      ...{ actorType: field("actor.type"), actorId: field("actor.id"), actorName: field("actor.name") },
      ...{ commandId: field("command.id"), previousHash: field("audit.previous_hash") },
      at: new Date(Number(timeUnixNano.slice(0, -6))),
    };
    expect(hashAuditEvent(row)).toBe(field("audit.hash"));
  }
  expect(await status()).toMatchObject({ state: "on", waiting: 0, error: null });
});

test.each([
  [{ status: 503 }, "HTTP 503"],
  [{ status: 401, headers: { "content-type": "text/plain" }, body: "bad key hunter2hunter2" }, "HTTP 401. bad key …"],
  [{ status: 302, headers: { location: "/sign-in" } }, "HTTP 302"],
  [{ headers: { "content-type": "text/html" }, body: "<p>Sign in" }, "a web page"],
])("after the answer %j, the stream goes on where it stopped", async (answer, cause) => {
  const key = { OTEL_EXPORTER_OTLP_HEADERS: "authorization=Bearer hunter2hunter2" };
  receiver.answer = () => (receiver.kept.length === 1 ? answer : undefined);
  await stream(key);
  await appendAudit(db, { kind: "token.revoked", actor: CONSOLE });
  expect(await status()).toMatchObject({ sentSeq: 200, error: expect.stringContaining(cause) });
  receiver.answer = () => undefined;
  await endPause();
  await stream(key);
  expect(receiver.seqs()).toEqual(await allSeqs());
});

test("rows wait for a log system that is down, and a lost answer repeats rows but loses none", async () => {
  await stream({ OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${await freePort()}` });
  expect(await status()).toMatchObject({ sentSeq: 0, error: expect.stringContaining("ECONNREFUSED") });
  receiver.answer = () => ({ hangsUp: receiver.kept.length === 0 });
  for (let tries = 0; tries < 2; tries++) await endPause().then(() => stream());
  const seqs = await allSeqs();
  expect(receiver.seqs()).toEqual([...seqs.slice(0, 200), ...seqs]);
});

test("over TLS it checks the server's certificate, and shows its own", async () => {
  const cwd = tempFolder("certificates");
  const request =
    "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=logs -addext subjectAltName=IP:127.0.0.1";
  execSync(`openssl req -x509 ${request} -keyout key.pem -out cert.pem`, { cwd, stdio: "ignore" });
  const [cert, key] = [join(cwd, "cert.pem"), join(cwd, "key.pem")];
  const [pem, secret] = [readFileSync(cert), readFileSync(key)];
  const secure = await startReceiver({ cert: pem, key: secret, ca: pem, requestCert: true });
  const client = {
    OTEL_EXPORTER_OTLP_ENDPOINT: secure.url,
    OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE: cert,
    OTEL_EXPORTER_OTLP_CLIENT_KEY: key,
  };
  await stream(client);
  expect(await status()).toMatchObject({ sentSeq: 0, error: expect.stringContaining("SELF_SIGNED") });
  await endPause();
  await stream({ ...client, OTEL_EXPORTER_OTLP_CERTIFICATE: cert });
  expect(secure.seqs()).toEqual(await allSeqs());
});

test("it waits as long as Retry-After says", async () => {
  receiver.answer = () => ({ status: 429, headers: { "retry-after": "300" } });
  await stream();
  receiver.answer = () => undefined;
  await stream();
  expect(receiver.kept).toEqual([]);
  expect((await db.auditStream.findFirstOrThrow()).waitUntil - Date.now()).toBeGreaterThan(200_000);
});

test("replicas take turns, and a request that is too large is split", async () => {
  receiver.answer = ({ records }) => (records.length > 60 ? { status: 413 } : undefined);
  await Promise.all([stream(), stream(), stream()]);
  expect(receiver.seqs()).toEqual(await allSeqs());
});

test.each(["http/protobuf", "http/json"])(
  "rows that the log system drops are shown, as %s, and can be sent again",
  async (protocol) => {
    const partialSuccess = { rejectedLogRecords: 150, errorMessage: "Too old." };
    receiver.answer = () => (receiver.kept.length === 1 ? { partialSuccess } : undefined);
    await stream({ OTEL_EXPORTER_OTLP_LOGS_PROTOCOL: protocol });
    expect(await status()).toMatchObject({ waiting: 0, rejected: 150, rejection: "150 of rows 201 to 400. Too old." });
    Object.assign(receiver, { kept: [], answer: () => undefined });
    await resendFrom(CONSOLE, 201);
    await stream();
    expect(receiver.seqs()).toEqual((await allSeqs()).slice(200));
    await expect(resendFrom(CONSOLE, 9999)).rejects.toThrow("There is no row 9999");
  },
);

test("the variables mean what OpenTelemetry's specification says", () => {
  const base = { CAPER_AUDIT_STREAM: "otlp", OTEL_EXPORTER_OTLP_ENDPOINT: "https://logs.example.test/otlp/" };
  const urlOf = (more) => readDestination({ ...base, ...more })?.url.href;
  expect(urlOf({ OTEL_EXPORTER_OTLP_LOGS_ENDPOINT: "" })).toBe("https://logs.example.test/otlp/v1/logs");
  expect(urlOf({ OTEL_EXPORTER_OTLP_LOGS_ENDPOINT: "http://own.example.test" })).toBe("http://own.example.test/");
  expect([readDestination({}), urlOf({ CAPER_AUDIT_STREAM: "" })]).toEqual([null, undefined]);
  expect(() => urlOf({ OTEL_EXPORTER_OTLP_ENDPOINT: "" })).toThrow("needs OTEL_EXPORTER_OTLP_ENDPOINT");
});

test.each([
  ["ENDPOINT", "collector:4318", "must be a URL"],
  ["PROTOCOL", "grpc", "port 4318"],
  ["HEADERS", "Bearer hunter2", "item 1 is not name=value"],
  ["HEADERS", "a=1,key=hunter2%", "item 2 has a stray %"],
  ["TIMEOUT", "10s", "milliseconds"],
  ["CERTIFICATE", "no-such-file.pem", "cannot be read"],
])("a bad %s (%s) is named, and stops only the stream", async (name, value, cause) => {
  const given = environment({ [`OTEL_EXPORTER_OTLP_${name}`]: value });
  const { state, error } = await streamStatus(given);
  expect([state, auditStreamer(given)]).toEqual(["misconfigured", null]);
  expect(error).toMatch(new RegExp(`^OTEL_EXPORTER_OTLP_${name}.*${cause}`));
  expect(error).not.toContain("hunter2");
});
