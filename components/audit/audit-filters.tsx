"use client";

import clsx from "clsx";
import { ListFilter, Search } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button, ButtonLink } from "@/components/ui/button";
import { Input, Select } from "@/components/ui/field";
import { revealHidden } from "@/components/ui/hidden-characters";
import { QueryForm } from "@/components/ui/query-form";
import { VERDICT_LOOK } from "@/components/ui/state-badge";
import { CATEGORIES } from "@/lib/domain/history/audit-kinds";
import type { Choice, FilterChoices } from "@/lib/domain/history/views";

export const FILTER_FORM = "audit-filters";

const DAYS = { min: "1970-01-01", max: "9999-12-31" };
const TYPES = Object.entries(CATEGORIES).map(([value, label]) => ({ value, label }));
const VERDICTS = Object.entries(VERDICT_LOOK).map(([value, { label }]) => ({ value, label }));

export function AuditFilters({
  values,
  choices,
}: {
  values: Record<string, string>;
  choices: FilterChoices;
}): ReactNode {
  const [open, setOpen] = useState(false);
  const inUse = Object.keys(values).filter((name) => name !== "q").length;
  const bound = (name: string): { name: string; defaultValue?: string } => ({ name, defaultValue: values[name] });

  function choose(name: string, label: string, options: Choice[]): ReactNode {
    const chosen = values[name];
    const unlisted = chosen && !options.some(({ value }) => value === chosen) ? [{ value: chosen, label: chosen }] : [];
    return (
      <Select label={label} {...bound(name)}>
        <option value="">Any</option>
        {[...unlisted, ...options].map((option) => (
          <option key={option.value} value={option.value}>
            {revealHidden(option.label)}
          </option>
        ))}
      </Select>
    );
  }

  return (
    <search>
      <QueryForm id={FILTER_FORM} values={values} className="flex flex-col gap-3">
        <div className="flex flex-wrap gap-2">
          <Input
            label="Search"
            hideLabel
            type="search"
            placeholder="Words in a command, task, reason or name"
            className="grow basis-72"
            {...bound("q")}
          />
          <Button type="submit">
            <Search />
            Search
          </Button>
          <Button className="md:hidden" aria-expanded={open} onClick={() => setOpen(!open)}>
            <ListFilter />
            Filters{inUse > 0 && ` (${inUse})`}
          </Button>
          {Object.keys(values).length > 0 && (
            <ButtonLink href="/audit" variant="ghost" prefetch={false}>
              Clear
            </ButtonLink>
          )}
        </div>
        <div className={clsx("grid grid-cols-2 gap-x-2 gap-y-3 md:grid-cols-6", !open && "max-md:hidden")}>
          {choose("type", "Event", TYPES)}
          {choose("verdict", "Verdict", VERDICTS)}
          {choose("person", "Person", choices.people)}
          {choose("agent", "Agent", choices.agents)}
          {choose("workspace", "Workspace", choices.workspaces)}
          {choose("rule", "Finding", choices.rules)}
          <Input label="Path touched" placeholder="src/, .env, ~/.ssh" className="col-span-2" {...bound("path")} />
          <Input label="Lowest score" type="number" min={0} max={100} placeholder="0" {...bound("minScore")} />
          <Input label="Highest score" type="number" min={0} max={100} placeholder="100" {...bound("maxScore")} />
          <Input label="First day" type="date" {...DAYS} {...bound("from")} />
          <Input label="Last day" type="date" {...DAYS} {...bound("to")} />
        </div>
      </QueryForm>
    </search>
  );
}
