import { z } from "zod";
import { isWithin } from "@/lib/domain/common/paths";
import type { ConnectionRequest } from "@/lib/domain/network/protocol";
import { networkRuleSchema } from "@/lib/domain/network/rules";
import { rulesAllowing, withRules } from "@/lib/domain/network/standing-rules";
import { isRepository } from "@/lib/domain/policies/remotes";
import { updateYaml } from "@/lib/domain/policies/yaml-update";
import { authorize, type Caller } from "../auth/caller";
import { db } from "../db";
import { type PolicyInForce, policyFor } from "../policies/in-force";
import { savePolicy } from "../policies/save";
import { findVersion, versionsOf } from "../policies/versions";
import { Problem } from "../problem";

const amendmentSchema = z.object({
  /** The folder whose policy gets the rules. */
  folder: z.string(),
  /** The folder whose policy applied. It is copied if the other has none. */
  followed: z.string(),
  rules: z.array(networkRuleSchema),
});
export type Amendment = z.infer<typeof amendmentSchema>;

/** What allowing a request for its project would save. A policy that covers other projects too is never changed. */
export function amendmentFor(request: ConnectionRequest, { workspace: followed }: PolicyInForce): Amendment | null {
  const rules = rulesAllowing(request);
  if (isRepository(followed)) {
    const names = request.places?.clones?.flatMap(({ first, others }) => [...first, ...others]);
    return rules && { folder: names?.find((name) => isWithin(name, followed)) ?? followed, followed, rules };
  }
  const real = request.places?.links.find(({ path }) => path === followed)?.real ?? followed;
  return rules && { folder: real && isWithin(real, request.workspace) ? followed : request.workspace, followed, rules };
}

/** Null where no rule can allow what the hold asks about. */
export async function amendmentOf(commandId: string, reportHash: string): Promise<Amendment | null> {
  const hold = await db.connectionHold.findUnique({ where: { commandId_reportHash: { commandId, reportHash } } });
  return hold?.amendment ? amendmentSchema.parse(hold.amendment) : null;
}

/** Checks that the hold can be allowed for good, and gives the function that saves that as the project's policy. */
export async function prepareAlwaysAllow(caller: Caller, id: string, reportHash: string): Promise<() => Promise<void>> {
  authorize(caller, "editPolicy");
  const amendment = await amendmentOf(id, reportHash);
  if (!amendment) {
    const message = "No rule can allow what this hold asks about. Use the scope `once` or `session`.";
    throw new Problem("invalid-request", message, { id });
  }
  const { folder, followed, rules } = amendment;
  const comment = `Always allow ${rules[0]?.host} port ${rules[0]?.port}, from command ${id}`;
  return async function save(): Promise<void> {
    const [latest] = await versionsOf(folder, { take: 1 });
    const { version, policy } = await policyFor(latest?.policy ? folder : followed);
    const source = (await findVersion(version))?.yaml ?? "";
    const yaml = updateYaml(source, { ...policy, networkRules: withRules(policy.networkRules, rules) });
    await savePolicy(caller.actor, { workspace: folder, yaml, comment, basedOn: latest?.version ?? 0 }).catch(
      (error) => {
        if (error instanceof Problem && error.code === "conflict") return save();
        throw error;
      },
    );
  };
}
