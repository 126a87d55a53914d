import type { ReactNode } from "react";
import { Input } from "@/components/ui/field";

export function NewPassword({ label, minLength }: { label: string; minLength: number }): ReactNode {
  return (
    <Input
      label={label}
      name="password"
      type="password"
      autoComplete="new-password"
      minLength={minLength}
      hint={`At least ${minLength} characters.`}
      required
    />
  );
}
