import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Checkbox, Input, Select, Textarea } from "@/components/ui/field";
import { plural } from "@/components/ui/format";
import type { Policy } from "@/lib/domain/policy";
import { RULES } from "@/lib/domain/rules/findings";
import { NetworkRules } from "./network-rules";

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

function RuleOverrides({ overrides }: { overrides: Policy["ruleOverrides"] }): ReactNode {
  const changed = Object.keys(overrides).length;
  return (
    <details open={changed > 0}>
      <summary className="w-fit leading-6">
        {plural(RULES.length, "rule")}, {changed || "none"} overridden
      </summary>
      <ul className="mt-2 rounded-lg border">
        {RULES.map(({ id, title, reason, model }) => (
          <li key={id} className="flex items-center gap-3 border-b px-3 py-1.5 last:border-b-0">
            <input type="hidden" name="rule" value={id} />
            <div className="min-w-0 flex-1">
              <div className="flex flex-wrap items-center gap-x-2">
                <Checkbox label={title} name={`enabled:${id}`} defaultChecked={overrides[id]?.enabled ?? true} />
                <code className="text-muted text-xs">{id}</code>
                {model !== "may lower" && <Badge>Hard</Badge>}
              </div>
              <p className="pl-5.5 text-muted text-xs">{reason}</p>
            </div>
            <Input
              label={`Score for ${id}`}
              hideLabel
              name={`score:${id}`}
              type="number"
              min={0}
              max={100}
              placeholder="Auto"
              defaultValue={overrides[id]?.score}
              className="w-20 shrink-0"
            />
          </li>
        ))}
      </ul>
    </details>
  );
}

const PAIR = "grid grid-cols-2 items-end gap-3";
const THRESHOLD = { type: "number", min: 0, max: 101, required: true };
const AMOUNT = { type: "number", min: 0, step: "any", required: true };

/** The fields that `settingsFrom` reads. */
export function PolicyFields({ policy }: { policy: Policy }): ReactNode {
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
      <Group title="Protected paths" about="One glob a line, from the workspace unless it starts with / or ~/.">
        <Textarea
          label="Protected paths"
          hideLabel
          mono
          name="protectedPaths"
          rows={3}
          placeholder="migrations/**"
          defaultValue={policy.protectedPaths.join("\n")}
        />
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
      <Group title="Rules" about="Switch a rule off, or fix its score. No model can lower a hard one.">
        <RuleOverrides overrides={policy.ruleOverrides} />
      </Group>
    </>
  );
}
