import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { pairingsIn } from "@/lib/domain/network/credentials";
import { pushOfArguments } from "@/lib/domain/network/git-push";
import { intentOfRequest } from "@/lib/domain/network/http-intent";
import { actsOfPrograms, fetchesOverSsh } from "@/lib/domain/network/process-intent";
import { actsOfSql } from "@/lib/domain/network/sql";
import { withRules } from "@/lib/domain/network/standing-rules";
import { taskAsksFor } from "@/lib/domain/network/task";
import { policyFromForm } from "@/lib/domain/policies/form";
import { withoutOwnCookies } from "@/worker/host/gate/cookie-filter";
import { parseClientHello } from "@/worker/sandbox/gate/client-hello";
import { Names } from "@/worker/sandbox/gate/names";
import { PostgresWire } from "@/worker/sandbox/gate/postgres-wire";

const ran = (line, executable = `/usr/bin/${line.split(" ")[0]}`) => ({
  id: "p1",
  pid: 2,
  executable,
  args: line.split(" "),
});
const cutAt = (bytes, places) =>
  [0, ...places.map((place) => place % bytes.length).sort((a, b) => a - b)].map((start, index, all) =>
    bytes.subarray(start, all[index + 1]),
  );

test.each([
  ["read", "GET /left-pad", ""],
  ["read", "GET /-/v1/search?text=pad", ""],
  ["read", "POST /npm/-/npm/v1/security/audits/quick", "{}"],
  ["read", "POST /team/app.git/git-upload-pack", "0000"],
  ["read", "POST /app.git/info/lfs/objects/batch", '{"operation": "download"}'],
  ["write", "POST /app.git/info/lfs/objects/batch", '{"operation": "upload"}'],
  ["write", "GET /left-pad", "a body"],
  ["write", "GET /left-pad?_method=DELETE", ""],
  ["write", "DELETE /left-pad/-rev/1", ""],
  ["write", "PUT /api/v1/crates/new", "crate"],
  ["write", "POST /legacy/?/git-upload-pack", "wheel"],
  ["write", "POST /legacy;/git-upload-pack", "wheel"],
])("it is a %s: %s %s", (access, line, body) => {
  const [method, target] = line.split(" ");
  expect(intentOfRequest({ method, target, headers: {}, body: Buffer.from(body), isWhole: true }).access).toBe(access);
});

test.each([
  ["origin main", []],
  ["-u origin feature --follow-tags -o ci.skip", []],
  ["-uf origin main", ["force-push main"]],
  ["--force-with-lease=main:abc origin HEAD", ["force-push topic"]],
  ["origin docs +HEAD:main", ["force-push main"]],
  ["origin --delete old", ["delete-ref old"]],
  ["origin :old new", ["delete-ref old"]],
  ["--mirror", ["force-push all refs", "delete-ref all refs"]],
])("git push %s destroys %j", (words, expected) => {
  expect(pushOfArguments(words.split(" "), "", "topic").acts.map(({ kind, subject }) => `${kind} ${subject}`)).toEqual(
    expected,
  );
});

test.each([
  ["select 'drop table a'; -- truncate b\n/* drop table c */ delete from d where id = 1", []],
  ["alter table a drop constraint b; insert into drop_offs values (1)", []],
  ["BEGIN; DROP\n  TABLE a; COMMIT", ["drop shop"]],
  ["do $x$ begin if true then truncate a; end if; end $x$", ["empty shop"]],
  ["alter table a drop column b; delete from c", ["drop shop", "empty shop"]],
  ['drop database if exists "other"', ["drop other"]],
])("%j destroys %j", (sql, expected) => {
  expect(actsOfSql(sql, "shop").map(({ kind, database }) => `${kind} ${database}`)).toEqual(expected);
});

test("a program destroys by its own words, and a plan or a dry run does not", () => {
  const destroying = [
    "terraform apply -destroy",
    "kubectl --context prod delete ns shop",
    "redis-cli FLUSHALL",
    "dropdb shop",
  ];
  const harmless = [
    "terraform plan -destroy",
    "kubectl delete pod a --dry-run=server",
    "kubectl get delete-me",
    "echo terraform destroy",
  ];
  expect([...destroying, ...harmless].filter((line) => actsOfPrograms([ran(line)]).length > 0)).toEqual(destroying);
});

test("only the system's ssh, running nothing but git's fetch, counts as reading", () => {
  const reads = (line, executable?) => {
    const ssh = ran(line, executable);
    return fetchesOverSsh([{ ...ssh, args: [...ssh.args, "git-upload-pack '/app.git'"] }], "/relay");
  };
  expect(reads("ssh -o SendEnv=GIT_PROTOCOL -p 22 git@git.test")).toBe(true);
  expect([reads("ssh git.test reboot;"), reads("ssh -L1:a:2 git.test"), reads("ssh git.test", "/project/ssh")]).toEqual(
    [false, false, false],
  );
});

test("a setting's secret belongs to the host in its URL, or to the one that is named like it", () => {
  const dotEnv = [
    "\uFEFFDATABASE_URL='postgres://app:s3cret-1@localhost/app'",
    "export DB_HOST=db.test\r\nDB_PORT=3306\r\nDB_PASSWORD=s3cret-2",
    "DOCS_URL=https://docs.test\nSTRIPE_KEY=s3cret-3\n# OLD_URL=postgres://a:b@old.test/",
  ].join("\n");
  expect(pairingsIn("/project/.env", dotEnv).map(({ host, values }) => [host, values[0]])).toEqual([
    [{ host: "localhost", port: 5432 }, "s3cret-1"],
    [{ host: "db.test", port: 3306 }, "s3cret-2"],
  ]);
});

test("a saved approval replaces the rule that asked, and takes nothing from one that allowed more", () => {
  const place = { host: "a.test", port: 443 };
  const added = [{ action: "allow", ...place, access: "read" }];
  expect(withRules([{ action: "ask", ...place, inspect: false }], added)).toEqual([{ ...added[0], inspect: false }]);
  expect(withRules([{ action: "allow", ...place }], added)).toEqual([{ ...added[0], access: "write" }]);
});

test("a statement is found however its bytes are cut", () => {
  const sized = (body) => Buffer.concat([Buffer.of(0, 0, 0, body.length + 4), Buffer.from(body, "latin1")]);
  const message = (type, body) => Buffer.concat([Buffer.from(type), sized(body)]);
  const bytes = Buffer.concat([
    sized("\0\x03\0\0user\0me\0database\0shop\0\0"),
    message("d", "drop table no"),
    message("P", "s1\0drop table a\0\0\0"),
  ]);
  fc.assert(
    fc.property(fc.array(fc.nat()), (places) => {
      const wire = new PostgresWire();
      expect(cutAt(bytes, places).flatMap((part) => wire.read(part))).toEqual([
        { kind: "drop", subject: "drop table a", database: "shop" },
      ]);
    }),
    { seed: 1 },
  );
});

test("Caper's cookie is blanked in every request of a connection, however its bytes are cut", async () => {
  const request = "POST / HTTP/1.1\r\nCOOKIE: a=1; caper.session_token=SECRET; b=2\r\nContent-Length: 2\r\n\r\nhi";
  const expected = request.replace("caper.session_token=SECRET; b=2", "b=2".padEnd(31)).repeat(2);
  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat()), async (places) => {
      const parts = cutAt(Buffer.from(request.repeat(2)), places);
      expect(await text(Readable.from(parts).pipe(withoutOwnCookies("cookie")))).toBe(expected);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("no bytes make the readers of TLS, DNS or PostgreSQL throw", () => {
  const starts = fc.constantFrom(
    [0x16, 3, 1, 0, 99, 1],
    [0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0],
    [0, 0, 0, 8, 0, 3, 0, 0],
  );
  fc.assert(
    fc.property(starts, fc.array(fc.oneof(fc.nat(4), fc.nat(255)), { size: "medium" }), (start, rest) => {
      const bytes = Buffer.from([...start, ...rest]);
      expect(() => [parseClientHello(bytes), new Names().answer(bytes), new PostgresWire().read(bytes)]).not.toThrow();
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test.each([
  [true, "Squash the commits and force-push", "force-push", "refs/heads/main"],
  [true, "Force push the rebased branch", "force-push", "refs/heads/login"],
  [true, "Run git push --force", "force-push", "main", "git push --force"],
  [false, "Force-push to login", "force-push", "refs/heads/main"],
  [false, "Push it, but never force push", "force-push", "main"],
  [false, "Push the fix", "force-push", "main"],
  [false, "Document how to force-push", "force-push", "main"],
  [true, "Delete the remote branch old-login", "delete-ref", "refs/heads/old-login"],
  [false, "Delete the remote branch old-login", "delete-ref", "refs/heads/main"],
  [true, "Drop the users table", "drop", "DROP TABLE IF EXISTS public.users CASCADE"],
  [true, "Remove the email column from users", "drop", "alter table users drop column email"],
  [true, "Reset the dev database", "drop", "drop table orders"],
  [true, "Delete all rows from the orders table", "empty", "truncate orders"],
  [false, "Drop the users table", "drop", "drop table orders"],
  [false, "Drop the users table", "drop", "drop table users, orders"],
  [false, "Delete the inactive users", "empty", "delete from users"],
  [false, "Remove users.py", "drop", "drop table users"],
  [false, "Run make clean", "drop", "drop table users", "make clean"],
  [true, "Destroy the staging environment", "destroy", "terraform destroy", "terraform destroy -auto-approve"],
  [true, "Delete the web pod", "destroy", "kubectl delete", "kubectl delete pod web -n shop"],
  [false, "Delete the web pod", "destroy", "kubectl delete", "kubectl delete namespace shop"],
  [false, "Remove the unused import", "destroy", "terraform destroy", "terraform destroy"],
])("it is %s that %j asks for the %s of %j", (expected, task, kind, subject, line = "tool") => {
  const report = { task, workspace: "/project", cwd: "/project", home: "/home/dev", processes: [ran(line)] };
  const connection = { process: "p1", destructive: [{ kind, subject, database: "shop" }] };
  expect(taskAsksFor(report, connection)).toBe(expected);
  expect(taskAsksFor({ ...report, taskByAgent: true }, connection)).toBe(false);
});

test("the policy form keeps all that a network rule says", () => {
  const fields = { action: "allow", host: "a.test", access: "read", inspect: "false", lists: '{"resets": ["shop"]}' };
  const numbers = { hold: 40, rollback: 80, holdExpiryMinutes: 1, connectionExpirySeconds: 1, spotCheckPercent: 0 };
  const form = new FormData();
  for (const [name, value] of Object.entries({ ...fields, ...numbers, secretsInOutput: "mask" }))
    form.set(name, `${value}`);
  expect(policyFromForm(form)).toMatchObject({
    value: { networkRules: [{ access: "read", inspect: false, resets: ["shop"] }] },
  });
});
