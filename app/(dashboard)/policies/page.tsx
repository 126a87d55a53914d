import { Download } from "lucide-react";
import type { Metadata } from "next";
import Link from "next/link";
import type { ReactNode } from "react";
import { AddPolicyButton } from "@/components/policy/add-policy-button";
import { PolicyEditor } from "@/components/policy/policy-editor";
import { PolicyFields } from "@/components/policy/policy-fields";
import { scopeName } from "@/components/policy/scope-select";
import { VersionList } from "@/components/policy/version-list";
import { Warnings } from "@/components/policy/warnings";
import { Badge } from "@/components/ui/badge";
import { buttonClass } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { ConfirmButton } from "@/components/ui/confirm-button";
import { Page, PageHeader } from "@/components/ui/page";
import { givenValues, type SearchParams, withQuery } from "@/lib/domain/common/query";
import { isRepository } from "@/lib/domain/policies/remotes";
import { can } from "@/lib/domain/roles";
import { requirePermission } from "@/lib/server/auth/viewer";
import { knownWorkspaces } from "@/lib/server/history/views";
import { recentRepositories } from "@/lib/server/policies/clones";
import { type ActiveVersion, activeVersions, governing, versionsOf } from "@/lib/server/policies/versions";
import { warningsAbout } from "@/lib/server/policies/warnings";
import { addPolicy, previewPolicy, removePolicy, savePolicyDraft, tryDraft } from "./actions";

export const metadata: Metadata = { title: "Policies" };

const VERSIONS_SHOWN = 12;

function PolicyList({ active, chosen }: { active: ActiveVersion[]; chosen: string }): ReactNode {
  return (
    <nav aria-label="Policies" className="flex flex-wrap gap-2">
      {active.map(({ workspace, policy: { thresholds, observeOnly } }) => (
        <Link
          key={workspace}
          href={withQuery("/policies", { workspace })}
          prefetch={false}
          aria-current={workspace === chosen ? "page" : undefined}
          className="wrap-anywhere min-w-0 rounded-lg border px-3 py-2 hover:bg-subtle aria-[current]:border-ink"
        >
          <span className="flex flex-wrap items-center gap-x-2 font-medium">
            {scopeName(workspace)}
            {isRepository(workspace) && <Badge>Every clone</Badge>}
            {observeOnly && <Badge tone="warn">Observe only</Badge>}
          </span>
          <span className="text-muted text-xs">
            Hold from {thresholds.hold}, roll back from {thresholds.rollback}
          </span>
        </Link>
      ))}
    </nav>
  );
}

export default async function PoliciesPage({
  searchParams,
}: {
  searchParams: Promise<SearchParams>;
}): Promise<ReactNode> {
  const mayEdit = can((await requirePermission("read")).role, "editPolicy");
  const asked = givenValues(Object.entries(await searchParams));
  const active = await activeVersions();
  const { workspace, version, policy, yaml } = governing(active, asked.workspace ?? "");
  const versions = await versionsOf(workspace, { take: VERSIONS_SHOWN + 1 });
  const title = workspace === "" ? "Default policy" : `Policy for ${scopeName(workspace)}`;
  const exportLink = (
    <a
      download
      href={withQuery("/api/v1/policy", { workspace, format: "yaml" })}
      className={buttonClass({ size: "sm" })}
    >
      <Download />
      Export
    </a>
  );
  return (
    <Page>
      <PageHeader
        title="Policies"
        description="Each changed path is judged by its repository's or nearest folder's policy, else the default. Each verdict names the version that gave it."
        actions={
          mayEdit && (
            <AddPolicyButton
              known={[...(await recentRepositories()), ...(await knownWorkspaces())]}
              action={addPolicy}
            />
          )
        }
      />
      {active.length > 1 && <PolicyList active={active} chosen={workspace} />}
      <Warnings warnings={await warningsAbout(policy, workspace)} />
      <div className="grid items-start gap-5 xl:grid-cols-[minmax(0,1fr)_17rem]">
        {mayEdit ? (
          <PolicyEditor
            title={title}
            version={version}
            yaml={yaml}
            exportLink={exportLink}
            preview={previewPolicy}
            compare={tryDraft}
            save={savePolicyDraft}
          >
            <PolicyFields policy={policy} workspace={workspace} />
          </PolicyEditor>
        ) : (
          <Card
            flush
            title={title}
            description={`Version ${version}. Only an admin can change it.`}
            actions={exportLink}
          >
            <fieldset key={version} disabled className="min-w-0 **:disabled:opacity-100! [&_button]:hidden">
              <PolicyFields policy={policy} workspace={workspace} />
            </fieldset>
          </Card>
        )}
        <div className="flex min-w-0 flex-col items-start gap-3">
          <Card flush title="History" className="w-full">
            <VersionList versions={versions.slice(0, VERSIONS_SHOWN)} />
          </Card>
          {versions.length > VERSIONS_SHOWN && (
            <Link href={withQuery("/audit", { type: "policy", workspace })} prefetch={false} className="link">
              All changes
            </Link>
          )}
          {mayEdit && workspace !== "" && (
            <ConfirmButton
              confirm="Remove"
              title="Remove this policy?"
              description="What it covers goes back to the policy above it. Its versions stay in the audit history, and can be restored."
              action={removePolicy.bind(null, version)}
            >
              Remove this policy
            </ConfirmButton>
          )}
        </div>
      </div>
    </Page>
  );
}
