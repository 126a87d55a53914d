import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { migrate } from "@/lib/server/db/migrate";
import { createDatabase, query } from "@/tests/support/sql";

test("an upgrade closes the invitations of former admins, and tells namesakes apart", async () => {
  const url = await createDatabase();
  await query(url, gunzipSync(readFileSync(join(import.meta.dirname, "releases/ac22d26.sql.gz"))).toString());
  await query(
    url,
    `INSERT INTO users (id, name, email, role, disabled_at) VALUES
      ('gone', 'On call', 'gone@example.test', 'admin', now()),
      ('demoted', 'on  Call', 'demoted@example.test', 'reviewer', NULL),
      ('staying', 'Security lead', 'staying@example.test', 'admin', NULL);
    INSERT INTO invitations (id, email, role, secret_hash, invited_by, expires_at)
      SELECT 'by-' || id, 'by-' || email, 'admin', id, name, now() + '1 day' FROM users WHERE email LIKE '%@example.test';
    INSERT INTO audit_events (kind, actor_type, actor_id, actor_name, data)
      SELECT 'invitation.created', 'user', id, name, '{"email":"by-' || email || '","role":"admin"}'
      FROM users WHERE email LIKE '%@example.test'`,
  );
  await migrate(url);
  const people = `SELECT u.name, i.revoked_at IS NULL AS open FROM invitations i JOIN users u ON u.id = i.inviter_id
    WHERE u.id IN ('gone', 'demoted', 'staying') ORDER BY u.id`;
  expect(await query(url, people)).toEqual([
    { name: "on  Call (demoted@example.test)", open: false },
    { name: "On call (gone@example.test)", open: false },
    { name: "Security lead", open: true },
  ]);
});
