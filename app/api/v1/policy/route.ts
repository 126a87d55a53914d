import { MAX_POLICY_BYTES } from "@/lib/domain/policies/size";
import { readBytes, readQuery } from "@/lib/server/http/body";
import { policyChangeQuerySchema, policyQuerySchema } from "@/lib/server/http/queries";
import { route } from "@/lib/server/http/route";
import { readText } from "@/lib/server/http/uploads";
import { readPolicy, savePolicy } from "@/lib/server/policies/save";
import { activeVersions, governing } from "@/lib/server/policies/versions";
import { warningsAbout } from "@/lib/server/policies/warnings";

export const GET = route("read", async ({ request }) => {
  const asked = readQuery(request, policyQuerySchema);
  const { version, workspace, policy, yaml } = governing(await activeVersions(), asked.workspace);
  if (asked.format === "json") return { version, workspace, policy };
  return new Response(yaml, {
    headers: {
      "content-type": "application/yaml; charset=utf-8",
      "content-disposition": `attachment; filename="caper-policy-v${version}.yaml"`,
      "cache-control": "no-store",
    },
  });
});

export const PUT = route("editPolicy", async ({ request, caller }) => {
  const change = readQuery(request, policyChangeQuerySchema);
  const yaml = readText(await readBytes(request, MAX_POLICY_BYTES));
  const { workspace } = change;
  const warnings = await warningsAbout(readPolicy(yaml), workspace);
  const version = await savePolicy(caller.actor, { ...change, yaml });
  return { version, workspace, ...(warnings.length > 0 && { warnings }) };
});

export const DELETE = route("editPolicy", async ({ request, caller }) => {
  const change = readQuery(request, policyChangeQuerySchema);
  return { version: await savePolicy(caller.actor, { ...change, yaml: null }), workspace: change.workspace };
});
