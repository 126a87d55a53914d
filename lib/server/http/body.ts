import type { z } from "zod";
import { Problem, parseOrRefuse } from "../problem";

const DEFAULT_LIMIT = 1024 * 1024;

export async function readBytes(request: Request, limit: number): Promise<Buffer> {
  const tooLarge = (): Problem =>
    new Problem("too-large", `The request is larger than ${limit} bytes. Put large input in a file.`);
  if (Number(request.headers.get("content-length")) > limit) throw tooLarge();
  const reader = request.body?.getReader();
  const chunks: Uint8Array[] = [];
  let size = 0;
  for (let part = await reader?.read(); part?.value; part = await reader?.read()) {
    size += part.value.length;
    if (size > limit) throw tooLarge();
    chunks.push(part.value);
  }
  return Buffer.concat(chunks);
}

export async function readJson<Schema extends z.ZodType>(
  request: Request,
  schema: Schema,
  limit: number = DEFAULT_LIMIT,
): Promise<z.output<Schema>> {
  const bytes = await readBytes(request, limit);
  let body: unknown;
  try {
    body = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch {
    // The parser's own message quotes the body, which may hold a secret.
    throw new Problem("invalid-request", "The request body is not valid JSON. Send one JSON object, in UTF-8.");
  }
  return parseOrRefuse(schema, body);
}

export function readQuery<Schema extends z.ZodType>(request: Request, schema: Schema): z.output<Schema> {
  const given = [...new URL(request.url).searchParams].filter(([, value]) => value !== "");
  return parseOrRefuse(schema, Object.fromEntries(given));
}
