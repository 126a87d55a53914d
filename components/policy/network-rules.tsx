"use client";

import { Plus, Trash2 } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Button } from "@/components/ui/button";
import { Input, Select } from "@/components/ui/field";
import { VisibleText } from "@/components/ui/visible-text";
import type { NetworkRule } from "@/lib/domain/network/rules";

export function NetworkRules({ rules }: { rules: NetworkRule[] }): ReactNode {
  const [rows, setRows] = useState(rules.map((rule, key) => ({ ...rule, key })));
  const nextKey = useRef(rules.length);
  const addButton = useRef<HTMLButtonElement>(null);

  function remove(key: number): void {
    setRows(rows.filter((row) => row.key !== key));
    addButton.current?.focus();
  }

  return (
    <div className="flex flex-col gap-2">
      {rows.map(({ key, action, host, port, access, inspect, secrets, resets }, index) => (
        <div key={key} className="grid grid-cols-[1fr_1fr_auto] items-center gap-1.5 sm:grid-cols-[5rem_1fr_6rem_auto]">
          <Select label={`Action of rule ${index + 1}`} hideLabel name="action" defaultValue={action}>
            <option value="allow">Allow</option>
            <option value="ask">Ask</option>
            <option value="deny">Deny</option>
          </Select>
          <Input
            label={`Host of rule ${index + 1}`}
            hideLabel
            mono
            required
            name="host"
            className="max-sm:col-span-3 max-sm:row-start-2"
            placeholder="*.example.com"
            defaultValue={host}
            autoFocus={key >= rules.length}
          />
          <Input
            label={`Port of rule ${index + 1}`}
            hideLabel
            name="port"
            type="number"
            min={1}
            max={65535}
            placeholder="Any port"
            defaultValue={port}
          />
          <Button variant="ghost" size="icon" aria-label={`Remove rule ${index + 1}`} onClick={() => remove(key)}>
            <Trash2 />
          </Button>
          <div className="col-span-full mb-2 grid grid-cols-2 gap-1.5">
            <Select label={`What rule ${index + 1} allows`} hideLabel name="access" defaultValue={access}>
              <option value={access === "write" ? access : ""}>Reading and writing</option>
              <option value="read">Reading only</option>
            </Select>
            <Select
              label={`TLS under rule ${index + 1}`}
              hideLabel
              name="inspect"
              defaultValue={String(inspect ?? true)}
            >
              <option value="true">Inspect TLS</option>
              <option value="false">Leave TLS alone</option>
            </Select>
            <input type="hidden" name="lists" value={JSON.stringify({ secrets, resets })} />
            {(secrets || resets) && (
              <p className="wrap-anywhere col-span-full text-muted text-xs">
                <VisibleText oneLine>
                  {`Also allows ${[...(secrets ?? []), ...(resets ?? []).map((name) => `drops in ${name}`)].join(", ")}.`}
                </VisibleText>
              </p>
            )}
          </div>
        </div>
      ))}
      <Button
        ref={addButton}
        size="sm"
        className="self-start"
        onClick={() => setRows([...rows, { key: nextKey.current++, action: "allow", host: "" }])}
      >
        <Plus />
        Add a network rule
      </Button>
    </div>
  );
}
