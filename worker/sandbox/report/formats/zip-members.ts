import { inflateRawSync } from "node:zlib";
import type { Entry, ZipFile } from "yauzl";
import type { Members } from "./member";

const METHOD = { stored: 0, deflated: 8 };

type Callback<Value> = (error: Error | null, value?: Value) => void;

/** yauzl calls back as soon as its reader does, and ours does at once. An answer that came later would be a fault. */
function atOnce<Value>(ask: (answer: Callback<Value>) => void): Value {
  const answers: Parameters<Callback<Value>>[] = [];
  ask((...answer) => answers.push(answer));
  const [error, value] = answers[0] ?? [];
  if (error || value === undefined) throw error ?? new Error("The zip file could not be read.");
  return value;
}

function open(bytes: Buffer): ZipFile {
  // Loaded on first use, which most commands never reach.
  const { RandomAccessReader, fromRandomAccessReader }: typeof import("yauzl") = require("yauzl");
  class MemoryReader extends RandomAccessReader {
    override read(target: Buffer, offset: number, length: number, position: number, done: Callback<never>): void {
      if (position + length > bytes.length) done(new RangeError("An offset lies past the end of the zip file."));
      else {
        bytes.copy(target, offset, position, position + length);
        done(null);
      }
    }
  }
  // With decoded names it would refuse one such as `../x`, and what that holds must still be seen.
  const options = { lazyEntries: true, autoClose: false, decodeStrings: false };
  return atOnce((answer) => fromRandomAccessReader(new MemoryReader(), bytes.length, options, answer));
}

function nextEntry(zip: ZipFile): Entry {
  return atOnce((answer) => {
    zip.removeAllListeners().on("error", answer);
    zip.on("entry", (entry: Entry) => answer(null, entry)).readEntry();
  });
}

/** Throws if the archive is broken, or a member unpacks to more than `maxBytes`, whatever size it declares. */
export function* zipMembers(bytes: Buffer, maxBytes: number): Members {
  const zip = open(bytes);
  for (let left = zip.entryCount; left > 0; left--) {
    const entry = nextEntry(zip);
    const name = entry.fileNameRaw.toString();
    if (entry.isEncrypted() || !Object.values(METHOD).includes(entry.compressionMethod)) {
      yield { name, content: Buffer.alloc(0) };
      yield undefined;
    } else if (!name.endsWith("/")) {
      const { fileDataStart } = atOnce<{ fileDataStart: number }>((answer) =>
        zip.readLocalFileHeader(entry, { minimal: true }, answer),
      );
      const packed = bytes.subarray(fileDataStart, fileDataStart + entry.compressedSize);
      const isStored = entry.compressionMethod === METHOD.stored;
      yield { name, content: isStored ? packed : inflateRawSync(packed, { maxOutputLength: maxBytes }) };
    }
  }
}
