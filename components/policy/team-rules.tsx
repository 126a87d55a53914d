"use client";

import { Plus, Trash2 } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Button } from "@/components/ui/button";
import { Checkbox, Input, Select, Textarea } from "@/components/ui/field";
import type { ChangeKind, TeamRule } from "@/lib/domain/policies/team-rule";
import { SEVERITIES } from "@/lib/domain/rules/severity";

const KINDS: Record<ChangeKind, string> = {
  created: "Created",
  modified: "Modified",
  deleted: "Deleted",
  renamed: "Renamed",
  mode: "Mode",
};

type List = "paths" | "programs" | "hosts" | "matches" | "ignores";

interface RuleFieldsProps {
  rule: Partial<TeamRule>;
  /** Sets this rule's fields apart from the others' in the form. */
  row: number;
  number: number;
  onRemove: () => void;
}

function RuleFields({ rule, row, number, onRemove }: RuleFieldsProps): ReactNode {
  const field = (name: keyof TeamRule): string => `${name}:${row}`;
  const list = (name: List, label: string, placeholder: string): ReactNode => (
    <Textarea
      label={label}
      mono
      name={field(name)}
      rows={Math.min(Math.max(rule[name]?.length ?? 0, 2), 8)}
      spellCheck={false}
      placeholder={placeholder}
      className="sm:[&_textarea]:text-xs"
      defaultValue={rule[name]?.join("\n")}
    />
  );
  return (
    <fieldset
      aria-label={`Own rule ${number}`}
      className="flex min-w-0 flex-col gap-3 rounded-lg border p-3 **:disabled:placeholder:text-transparent"
    >
      <input type="hidden" name="ownRule" value={row} />
      <div className="grid gap-3 sm:grid-cols-2">
        <Input
          label="Title"
          className="sm:col-span-2"
          name={field("title")}
          required
          maxLength={100}
          defaultValue={rule.title}
          autoFocus={!rule.id}
        />
        <Input
          label="Id"
          mono
          name={field("id")}
          required
          maxLength={60}
          placeholder="short-name"
          defaultValue={rule.id}
        />
        <Select label="Severity" name={field("severity")} defaultValue={rule.severity ?? "serious"}>
          {Object.entries(SEVERITIES).map(([name, score]) => (
            <option key={name} value={name}>
              {name} ({score})
            </option>
          ))}
        </Select>
      </div>
      {list("paths", "Paths", "migrations/**")}
      <div className="grid gap-3 sm:grid-cols-2">
        {list("hosts", "Hosts", "*.example.com")}
        {list("programs", "Programs", "terraform apply")}
      </div>
      <fieldset className="flex flex-wrap gap-x-4">
        <legend className="mb-1 font-medium text-xs">Only these kinds of change</legend>
        {Object.entries(KINDS).map(([kind, label]) => (
          <Checkbox
            key={kind}
            label={label}
            name={field("changes")}
            value={kind}
            defaultChecked={rule.changes?.some((chosen) => chosen === kind)}
          />
        ))}
      </fieldset>
      <Input label="Why it matters" name={field("reason")} maxLength={500} defaultValue={rule.reason} />
      <Input label="Advice for the agent" name={field("advice")} maxLength={500} defaultValue={rule.advice} />
      {list("matches", "Examples that it must find", "deleted migrations/001.sql\nran terraform apply")}
      {list("ignores", "Examples that it must ignore", "created migrations/002.sql\nconnected to example.org by curl")}
      <Button size="sm" variant="ghost" className="self-end" onClick={onRemove}>
        <Trash2 />
        Remove this rule
      </Button>
    </fieldset>
  );
}

export function TeamRules({ rules }: { rules: TeamRule[] }): ReactNode {
  const [rows, setRows] = useState(rules.map((_, row) => row));
  const nextRow = useRef(rules.length);
  const addButton = useRef<HTMLButtonElement>(null);

  function remove(row: number): void {
    setRows(rows.filter((other) => other !== row));
    addButton.current?.focus();
  }

  return (
    <>
      {rows.length === 0 && <p className="text-muted">This policy adds no rule.</p>}
      {rows.map((row, index) => (
        <RuleFields key={row} rule={rules[row] ?? {}} row={row} number={index + 1} onRemove={() => remove(row)} />
      ))}
      <Button ref={addButton} size="sm" className="self-start" onClick={() => setRows([...rows, nextRow.current++])}>
        <Plus />
        Add a rule
      </Button>
    </>
  );
}
