import { inflateLeniently } from "../formats/archives";

/** A stretch of text that may be an encoding of something, and each way to read it (one character for each byte). */
export interface EncodedRun {
  start: number;
  end: number;
  encoding: string;
  decoded: string;
}

const BASE32_ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
/** Most runs are names or hashes, which decode to noise that is not worth searching. */
const READABLE = /[ -~]{6}/;
const MAX_INFLATED_BYTES = 4 * 1024 * 1024;

/** A run may start in the middle of a group, so each offset is tried. */
function atEachOffset(run: string, encoding: "base64" | "hex", offsets: number): string {
  let decoded = "";
  for (let offset = 0; offset < offsets; offset++) {
    const bytes = Buffer.from(run.slice(offset), encoding);
    const gzipped = bytes[0] === 0x1f && bytes[1] === 0x8b;
    const text = ((gzipped && inflateLeniently(bytes, MAX_INFLATED_BYTES)) || bytes).toString("latin1");
    if (READABLE.test(text)) decoded += `${text}\n`;
  }
  return decoded;
}

function fromBase32(run: string): string {
  const bits = [...run]
    .map((character) => BASE32_ALPHABET.indexOf(character))
    .filter((value) => value >= 0)
    .map((value) => value.toString(2).padStart(5, "0"));
  return (bits.join("").match(/.{8}/g) ?? []).map((byte) => String.fromCharCode(Number.parseInt(byte, 2))).join("");
}

function fromDump(run: string): string {
  const columns = run
    .split("\n")
    .map((line) => line.replace(/^\w+:? +/, "").replace(/ {2,}(?:\|.*|(?![0-9a-f]{2} ).*)$/, ""));
  return Buffer.from(columns.join("").replaceAll(" ", ""), "hex").toString("latin1");
}

function fromPercent(run: string): string {
  const decode = (text: string): string =>
    text.replace(/%([0-9a-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  return `${decode(run)}\n${decode(run.replaceAll("+", " "))}`;
}

const DECODERS: { encoding: string; pattern: RegExp; decode(run: string): string }[] = [
  {
    encoding: "base64",
    pattern: /[\w+/-]{10,}(?:(?<=[\w+/-]{40})\r?\n[\w+/-]+)*={0,2}/g,
    decode: (run) => (/[A-Z]/.test(run) ? atEachOffset(run.replace(/\s/g, ""), "base64", 4) : ""),
  },
  {
    encoding: "hex",
    pattern: /[0-9a-f][0-9a-f :\n]{10,}[0-9a-f]/gi,
    decode: (run) => atEachOffset(run.replace(/[ :\n]/g, ""), "hex", 2),
  },
  { encoding: "hex", pattern: /(?:^[0-9a-f]{6,8}:? {1,2}[0-9a-f]{2}.{0,70}\n?)+/gm, decode: fromDump },
  { encoding: "base32", pattern: /[A-Z2-7][A-Z2-7\n]{22,4000}[A-Z2-7]=*/g, decode: fromBase32 },
  { encoding: "URL", pattern: /(?<![\w.~+*!/%-])[\w.~+*!/-]*%[0-9a-f]{2}[\w.~+*!/%-]*/gi, decode: fromPercent },
];

export function encodedRuns(text: string): EncodedRun[] {
  const runs: EncodedRun[] = [];
  for (const { encoding, pattern, decode } of DECODERS) {
    if (encoding === "URL" && !text.includes("%")) continue;
    for (const { 0: run, index: start } of text.matchAll(pattern)) {
      const decoded = decode(run);
      if (decoded !== "") runs.push({ start, end: start + run.length, encoding, decoded });
    }
  }
  return runs;
}
