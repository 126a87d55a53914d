import { decodeText, type Parsed } from "@/lib/domain/common/text-file";
import { Problem } from "../problem";

export interface Upload {
  name: string;
  bytes: Uint8Array;
}

/** A file field that was left alone sends one empty file. */
export function uploadsOf(form: FormData, field: string): Promise<Upload[]> {
  const files = form.getAll(field).filter((file) => file instanceof File);
  const chosen = files.filter(({ name, size }) => size > 0 || !["", "undefined", "blob"].includes(name));
  return Promise.all(
    chosen.map(async (file) => ({ name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) })),
  );
}

export function valueOrRefuse<Value>(parsed: Parsed<Value>): Value {
  if (parsed.ok) return parsed.value;
  throw new Problem(
    "invalid-request",
    parsed.problems.map(({ line, message }) => `Line ${line}: ${message}`).join("\n"),
  );
}

export function readText(bytes: Uint8Array): string {
  return valueOrRefuse(decodeText(bytes));
}
