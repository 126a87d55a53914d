ALTER TABLE "users" ADD COLUMN "role_from_groups" BOOLEAN NOT NULL DEFAULT false;

ALTER TABLE "invitations" ADD COLUMN "inviter_id" TEXT;

-- Until now only the audit history knew who made an invitation. The newest one to an address is the open one.
UPDATE "invitations" i SET "inviter_id" = made."person"
FROM (
  SELECT DISTINCT ON (1) substring(e."data" FROM '"email":"([^"]*)"') AS "email",
    CASE e."actor_type" WHEN 'user' THEN e."actor_id" ELSE t."owner_id" END AS "person"
  FROM "audit_events" e LEFT JOIN "tokens" t ON t."id" = e."actor_id"
  WHERE e."kind" = 'invitation.created' ORDER BY 1, e."seq" DESC
) made
WHERE made."email" = i."email" AND i."accepted_at" IS NULL AND i."revoked_at" IS NULL;

UPDATE "invitations" i SET "revoked_at" = now() FROM "users" u
WHERE u."id" = i."inviter_id" AND (u."disabled_at" IS NOT NULL OR u."role" <> 'admin');

-- People who share a name are told apart by their addresses.
UPDATE "users" u SET "name" = u."name" || ' (' || u."email" || ')'
WHERE EXISTS (
  SELECT FROM "users" other WHERE other."id" <> u."id"
    AND lower(regexp_replace(other."name", '\s', '', 'g')) = lower(regexp_replace(u."name", '\s', '', 'g'))
);

-- For the names that people had before.
CREATE INDEX "audit_events_profile_changes" ON "audit_events" ("actor_id") WHERE "kind" = 'user.updated';
