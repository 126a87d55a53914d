import { type Model, modelFromEnv } from "@/lib/approver/model";

let configured: { model: Model | null } | undefined;

/** Null when the rules score alone. */
export function approverModel(): Model | null {
  configured ??= { model: modelFromEnv(process.env) };
  return configured.model;
}
