import type { ReactNode } from "react";
import { Select } from "@/components/ui/field";
import { revealHidden } from "@/components/ui/hidden-characters";

export function scopeName(workspace: string): string {
  return workspace === "" ? "Default" : revealHidden(workspace);
}

export function ScopeSelect({ workspaces, chosen }: { workspaces: string[]; chosen: string }): ReactNode {
  return (
    <Select label="Policy" name="workspace" defaultValue={chosen}>
      {workspaces.map((workspace) => (
        <option key={workspace} value={workspace}>
          {scopeName(workspace)}
        </option>
      ))}
    </Select>
  );
}
