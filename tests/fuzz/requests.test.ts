import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { beforeAll, expect } from "vitest";
import { fromBytes } from "@/lib/entries/raw-path";
import { inRoot } from "@/scripts/build/inputs";
import { compileSanitised, type Sanitised } from "@/tests/native/sanitised";
import { frameReader } from "@/worker/channel/frames";
import { encodeFields } from "@/worker/sandbox/layers/system";
import { damage, edits, someBytes } from "./damage";
import { fuzz } from "./fuzz";

// Only the reader is linked in, since a damaged request must never be carried out.
let echo: Sanitised;
beforeAll(() => {
  echo = compileSanitised([inRoot("tests/fuzz/echo-fields.c")]);
});

function readInC(input: Buffer): string[][] {
  const { stdout, signal } = spawnSync(echo.program, { input, maxBuffer: 1 << 26 });
  expect({ signal, reports: echo.reports() }).toEqual({ signal: null, reports: "" });
  const requests: string[][] = [];
  const fields: string[] = [];
  frameReader((kind, _, payload) => {
    if (String.fromCharCode(kind) === "f") fields.push(fromBytes(payload));
    else requests.push(fields.splice(0));
  })(stdout);
  return requests;
}

const anyField = someBytes(20).map((bytes) => fromBytes(bytes));
/** Around the size of the buffer in which `emit` gathers frames. */
const longField = fc.integer({ min: 65_500, max: 65_560 }).map((length) => "x".repeat(length));
const field = fc.oneof(
  { weight: 20, arbitrary: someBytes(20).map((bytes) => fromBytes(Buffer.from(bytes.filter(Boolean)))) },
  { weight: 1, arbitrary: longField },
);
const requests = fc.array(fc.array(field, { minLength: 1 }), { minLength: 1 });

fuzz("fields arrive in C as they were sent, and come back", 60, requests, (sent) => {
  expect(readInC(Buffer.concat(sent.map(encodeFields)))).toEqual(sent);
});

fuzz("a NUL in a field never passes for the start of the next", 40, fc.array(fc.array(anyField)), (sent) => {
  const expected = sent.map((fields) => (fields.some((text) => text.includes("\0")) ? [] : fields));
  expect(readInC(Buffer.concat(sent.map(encodeFields)))).toEqual(expected);
});

const headerOrAnywhere = fc.oneof(fc.constantFrom(0, 2, 3, 6, 7), fc.nat());
fuzz(
  "damaged requests give only what is in them",
  100,
  fc.tuple(requests, edits(headerOrAnywhere)),
  ([sent, changes]) => {
    const input = damage(Buffer.concat(sent.map(encodeFields)), changes);
    for (const fields of readInC(input))
      if (fields.length > 0) expect(input.includes(encodeFields(fields).subarray(1))).toBe(true);
  },
);
