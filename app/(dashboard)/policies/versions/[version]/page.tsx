import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { DiffView } from "@/components/policy/diff-view";
import { Badge } from "@/components/ui/badge";
import { ButtonLink } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { ConfirmButton } from "@/components/ui/confirm-button";
import { formatMoment } from "@/components/ui/format";
import { Page, PageHeader } from "@/components/ui/page";
import { VisibleText } from "@/components/ui/visible-text";
import { withQuery } from "@/lib/domain/common/query";
import { can } from "@/lib/domain/roles";
import { requirePermission } from "@/lib/server/auth/viewer";
import { diffPolicies } from "@/lib/server/policies/edit";
import { findVersion, versionsOf } from "@/lib/server/policies/versions";
import { revertTo } from "../../actions";

export const metadata: Metadata = { title: "Policy version" };

export default async function VersionPage({ params }: { params: Promise<{ version: string }> }): Promise<ReactNode> {
  const viewer = await requirePermission("read");
  const shown = await findVersion(Number((await params).version));
  if (!shown) notFound();
  const { version, workspace, policy, yaml, authorName, comment, createdAt } = shown;
  const [[latest = shown], [previous]] = await Promise.all([
    versionsOf(workspace, { take: 1 }),
    versionsOf(workspace, { before: version, take: 1 }),
  ]);
  const isLatest = latest.version === version;
  const origin = createdAt && `, saved by ${authorName} on ${formatMoment(createdAt)} UTC`;
  return (
    <Page>
      <PageHeader
        title={
          <span className="flex items-center gap-2">
            Policy version {version}
            {isLatest && policy && <Badge tone="ok">In force</Badge>}
          </span>
        }
        description={
          <VisibleText
            oneLine
          >{`${workspace ? `For ${workspace}` : "The default policy"}${origin ?? ""}.`}</VisibleText>
        }
        actions={
          <>
            <ButtonLink href={withQuery("/policies", { workspace })} prefetch={false}>
              Current policy
            </ButtonLink>
            {!isLatest && can(viewer.role, "editPolicy") && (
              <ConfirmButton
                confirm="Revert"
                title={`Revert to version ${version}?`}
                description={`Its settings become a new version in place of version ${latest.version}, and apply from the next command.`}
                action={revertTo.bind(null, version, latest.version)}
              >
                Revert to this version
              </ConfirmButton>
            )}
          </>
        }
      />
      {comment && (
        <blockquote className="wrap-anywhere border-line-strong border-l-2 pl-3">
          <VisibleText>{comment}</VisibleText>
        </blockquote>
      )}
      {previous && (
        <Card
          flush
          title={`Changes from version ${previous.version}`}
          description={!policy && "The workspace's own policy was removed."}
        >
          <DiffView lines={diffPolicies(previous.policy, policy)} />
        </Card>
      )}
      {!isLatest && (
        <Card flush title="What reverting would change" description={`From version ${latest.version}, the latest.`}>
          <DiffView lines={diffPolicies(latest.policy, policy)} />
        </Card>
      )}
      {policy && (
        <Card title="The whole policy">
          <pre className="wrap-anywhere whitespace-pre-wrap text-xs leading-5">
            <VisibleText>{yaml}</VisibleText>
          </pre>
        </Card>
      )}
    </Page>
  );
}
