import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Checkbox, Input } from "@/components/ui/field";
import { plural } from "@/components/ui/format";
import type { Policy } from "@/lib/domain/policy";
import { RULES } from "@/lib/domain/rules/findings";
import type { Example, RuleDescription } from "@/lib/domain/rules/rule";

const MODEL_POWERS: Record<RuleDescription["model"], string> = {
  "may lower": "May lower the score.",
  "may release": "May release it, by quoting the sentence of the task that asks for it.",
  "cannot lower": "Cannot lower the score.",
};

function Examples({ title, examples }: { title: string; examples: Example[] }): ReactNode {
  return (
    examples.length > 0 && (
      <>
        <dt className="font-medium">{title}</dt>
        <dd className="flex flex-col gap-1">
          {examples.map((example) => (
            <p key={JSON.stringify(example)} className="wrap-anywhere">
              <code className="whitespace-pre-wrap">{example.script ?? example.command}</code>
              <span className="text-muted">
                {example.script !== undefined && " inside a script"}
                {example.task && ` under the task “${example.task}”`}
              </span>
            </p>
          ))}
        </dd>
      </>
    )
  );
}

function RuleRow({ rule, override }: { rule: RuleDescription; override?: Policy["ruleOverrides"][string] }): ReactNode {
  const { id, title, reason, model, advice, matches, ignores } = rule;
  return (
    <li className="border-b px-3 py-1.5 last:border-b-0">
      <input type="hidden" name="rule" value={id} />
      <div className="flex items-start gap-3">
        <div className="min-w-0 flex-1">
          <div className="flex flex-wrap items-center gap-x-2">
            <Checkbox label={title} name={`enabled:${id}`} defaultChecked={override?.enabled ?? true} />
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
          defaultValue={override?.score}
          className="mt-1 w-20 shrink-0"
        />
      </div>
      <details className="pl-5.5 text-xs">
        <summary className="w-fit leading-6">
          Examples<span className="sr-only"> of {id}</span>
        </summary>
        <dl className="mb-1 grid gap-x-3 gap-y-1.5 rounded-md bg-subtle p-2 sm:grid-cols-[auto_minmax(0,1fr)]">
          <Examples title="Finds" examples={matches} />
          <Examples title="Lets pass" examples={ignores} />
          <dt className="font-medium">A model</dt>
          <dd>{MODEL_POWERS[model]}</dd>
          <dt className="font-medium">Advice</dt>
          <dd>{advice.replaceAll("`", "")}</dd>
        </dl>
      </details>
    </li>
  );
}

export function BuiltInRules({ overrides }: { overrides: Policy["ruleOverrides"] }): ReactNode {
  const changed = Object.keys(overrides).length;
  return (
    <details open={changed > 0}>
      <summary className="w-fit leading-6">
        {plural(RULES.length, "rule")}, {changed || "none"} overridden
      </summary>
      <ul className="mt-2 rounded-lg border">
        {RULES.map((rule) => (
          <RuleRow key={rule.id} rule={rule} override={overrides[rule.id]} />
        ))}
      </ul>
    </details>
  );
}
