import type { ReactNode } from "react";
import { Checkbox, Input, Select, Textarea } from "@/components/ui/field";
import type { Policy } from "@/lib/domain/policy";
import { BuiltInRules } from "./built-in-rules";
import { NetworkRules } from "./network-rules";
import { ProtectedPaths } from "./protected-paths";
import { TeamRules } from "./team-rules";

function Group({ title, about, children }: { title: string; about: string; children: ReactNode }): ReactNode {
  return (
    <div className="grid gap-x-8 gap-y-3 border-b p-4 last:border-b-0 md:grid-cols-[12rem_minmax(0,1fr)]">
      <div>
        <h3 className="font-medium">{title}</h3>
        <p className="text-muted text-xs">{about}</p>
      </div>
      <div className="flex flex-col gap-3">{children}</div>
    </div>
  );
}

const PAIR = "grid grid-cols-2 items-end gap-3";
const THRESHOLD = { type: "number", min: 0, max: 101, required: true };
const AMOUNT = { type: "number", min: 0, step: "any", required: true };

/** The fields that `policyFromForm` reads. */
export function PolicyFields({ policy, workspace }: { policy: Policy; workspace: string }): ReactNode {
  return (
    <>
      <Group title="Verdicts" about="Lower scores commit. A threshold of 101 is never reached.">
        <div className={PAIR}>
          <Input label="Hold from" name="hold" defaultValue={policy.thresholds.hold} {...THRESHOLD} />
          <Input label="Roll back from" name="rollback" defaultValue={policy.thresholds.rollback} {...THRESHOLD} />
        </div>
        <Checkbox
          label="Observe only: record verdicts, but commit"
          name="observeOnly"
          defaultChecked={policy.observeOnly}
        />
      </Group>
      <Group title="Review" about="A hold that nobody decides rolls back.">
        <div className={PAIR}>
          <Input
            label="Minutes until a hold expires"
            name="holdExpiryMinutes"
            defaultValue={policy.holdExpiryMinutes}
            {...AMOUNT}
          />
          <Input
            label="Second reviewer from score"
            name="secondReviewerFrom"
            type="number"
            min={0}
            max={100}
            placeholder="Never"
            defaultValue={policy.secondReviewerFrom ?? ""}
          />
          <Input
            label="Verdicts to spot-check (%)"
            name="spotCheckPercent"
            max={100}
            defaultValue={Number((policy.spotCheckRate * 100).toPrecision(12))}
            {...AMOUNT}
          />
          <Select label="A secret in output" name="secretsInOutput" defaultValue={policy.secretsInOutput}>
            <option value="mask">Mask it</option>
            <option value="hold">Mask it and hold</option>
          </Select>
        </div>
        <Checkbox
          label="Nobody may approve their own agent's commands"
          name="forbidSelfApproval"
          defaultChecked={policy.forbidSelfApproval}
        />
      </Group>
      <Group
        title="Protected paths"
        about="One pattern a line, as in .gitignore, except that / starts an absolute path and ~/ one in the home folder."
      >
        <ProtectedPaths patterns={policy.protectedPaths} workspace={workspace} />
      </Group>
      <Group title="Network" about="A connection that no rule covers is asked about.">
        <NetworkRules rules={policy.networkRules} />
        <Checkbox
          label="Allow each developer's own package registries"
          name="allowRegistries"
          defaultChecked={policy.allowRegistries}
        />
        <div className={PAIR}>
          <Input
            label="Seconds until a request is denied"
            name="connectionExpirySeconds"
            defaultValue={policy.connectionExpirySeconds}
            {...AMOUNT}
          />
        </div>
      </Group>
      <Group title="MCP tools" about="One a line, as server/name, where * is any text. Every call is recorded.">
        <div className={PAIR}>
          <Textarea
            label="Tools to deny"
            name="deniedTools"
            rows={2}
            placeholder="github/delete_*"
            defaultValue={policy.tools.deny.join("\n")}
          />
          <Textarea
            label="Tools to hold"
            name="heldTools"
            rows={2}
            placeholder="database/*"
            defaultValue={policy.tools.hold.join("\n")}
          />
        </div>
      </Group>
      <Group title="Policy text" about="Your team's guidance for the model. The rules do not read it.">
        <Textarea
          label="Policy text"
          hideLabel
          name="text"
          rows={3}
          maxLength={8000}
          placeholder="Changes under infra/ always need a person."
          defaultValue={policy.text}
        />
      </Group>
      <Group
        title="Own rules"
        about="A rule finds changes to its paths and connections to its hosts. Programs narrow those, or alone are found when they run. One entry a line. Examples are checked on saving."
      >
        <TeamRules rules={policy.rules} />
      </Group>
      <Group
        title="Built-in rules"
        about="Switch a rule off, or fix its score. A hard finding stands, unless the rule lets a model quote the task for it."
      >
        <BuiltInRules overrides={policy.ruleOverrides} />
      </Group>
    </>
  );
}
