import fc from "fast-check";
import { expect } from "vitest";
import { frameHeader, frameReader } from "@/worker/channel/frames";
import { Frame } from "@/worker/sandbox/run/tags";
import { Trace } from "@/worker/sandbox/run/trace";
import { cuts, damage, edits, inChunks, someBytes } from "./damage";
import { ending, fuzz } from "./fuzz";

type Sent = [kind: number, id: number, payload: Buffer];

function encode(frames: Sent[]): Buffer {
  return Buffer.concat(frames.flatMap(([kind, id, payload]) => [frameHeader(kind, id, payload.length), payload]));
}

function decode(chunks: Buffer[]): Sent[] {
  const frames: Sent[] = [];
  const take = frameReader((...frame) => frames.push(frame));
  for (const chunk of chunks) take(chunk);
  return frames;
}

const anyFrames = fc.array(fc.tuple(fc.nat(255), fc.nat(0xffffff), someBytes(30)));

fuzz("frames arrive whole, however the stream is cut", 500, fc.tuple(anyFrames, cuts), ([frames, places]) => {
  expect(decode(inChunks(encode(frames), places))).toEqual(frames);
});

fuzz("a damaged stream gives frames that it starts with", 500, fc.tuple(anyFrames, edits(), cuts), (input) => {
  const [frames, changes, places] = input;
  const stream = damage(encode(frames), changes);
  const read = encode(ending(() => decode(inChunks(stream, places))));
  expect(read).toEqual(stream.subarray(0, read.length));
});

const PATHS = ["/", "/a", "/a/b", "/a/b/c", "/a (deleted)", "/d", "/__proto__", "a", ""];
const word = fc.constantFrom(...PATHS, "succeeds", "exchanges", "1", "2", "3");
const payload = fc.oneof(
  fc.array(word, { minLength: 1, maxLength: 3 }).map((words) => Buffer.from(words.join("\0"))),
  fc.tuple(word, word, fc.constantFrom("succeeds", "exchanges")).map((words) => Buffer.from(words.join("\0"))),
  someBytes(12),
);
const events = fc.array(fc.tuple(fc.constantFrom(...Object.values(Frame)), fc.nat(4), payload), {
  maxLength: 80,
  size: "max",
});

fuzz("any events leave a trace that names only its own processes, parents first", 500, events, (sent) =>
  ending(() => {
    const trace = new Trace();
    for (const event of sent) trace.record(...event);
    const ids = trace.processes.map(({ id }) => id);
    for (const id of ids) {
      const chain = trace.chain(id).map((process) => ids.indexOf(process.id));
      expect(chain).toEqual([...new Set(chain)].sort((a, b) => a - b));
      expect(chain.at(-1)).toBe(ids.indexOf(id));
    }
    for (const path of PATHS) trace.lineage.originOf(path);
    const named = [...PATHS.map((path) => trace.changerOf(path)), ...trace.opened.values()];
    expect(named.filter((id) => id !== undefined && !ids.includes(id))).toEqual([]);
  }),
);
