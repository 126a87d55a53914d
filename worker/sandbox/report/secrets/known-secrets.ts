import { looksRandom } from "@/lib/domain/secrets/credential-words";
import { maskSpans } from "@/lib/domain/secrets/mask";
import { findTokens, type SecretSpan } from "@/lib/domain/secrets/token-shapes";
import { encodedRuns } from "./encodings";

/** The start or end of a long key is masked too, as when `cut` or the output limit splits it. */
const FRAGMENT = 14;
const ENCODING_DEPTH = 2;

interface Needle extends Omit<SecretSpan, "start" | "end"> {
  /** For a fragment, the value that it begins or ends. */
  whole?: string;
  /** How much of its start is a name, and stays readable. */
  labelLength?: number;
}

function rot13(text: string): string {
  return text.replace(/[a-z]/gi, (letter) =>
    String.fromCharCode(letter.charCodeAt(0) + (letter.toLowerCase() < "n" ? 13 : -13)),
  );
}

function grow(text: string, at: number, fragment: string, whole: string): [number, number] {
  const origin = at - whole.indexOf(fragment);
  let [start, end] = [at, at + fragment.length];
  while (start > Math.max(origin, 0) && text[start - 1] === whole[start - 1 - origin]) start--;
  while (end < text.length && text[end] === whole[end - origin]) end++;
  return [start, end];
}

/** The secret values that one command could have got hold of, and where they turn up. */
export class KnownSecrets {
  private readonly needles = new Map<string, Needle>();

  get size(): number {
    return this.needles.size;
  }

  /** Finding a `certain` value is evidence that it was copied. Any other is only masked. */
  add(value: string, source: string, certain: boolean): void {
    const remember = (text: string, needle: Needle): void => {
      if (!this.needles.get(text)?.certain) this.needles.set(text, needle);
    };
    // Output and files are searched as bytes, one character for each.
    for (const form of [value, Buffer.from(value).toString("latin1"), JSON.stringify(value).slice(1, -1)])
      remember(form, { source, certain });
    if (value.length < 12) return;
    // A host name is lower-cased on its way into the report.
    remember(value.toLowerCase(), { source, certain: false });
    remember([...value].reverse().join(""), { source, certain, encoding: "reversed" });
    if (rot13(value) !== value) remember(rot13(value), { source, certain, encoding: "rot13" });
    if (value.length <= FRAGMENT + 4 || !looksRandom(value)) return;
    for (const fragment of [value.slice(0, FRAGMENT), value.slice(-FRAGMENT)]) {
      if (/\d/.test(fragment)) remember(fragment, { source, certain: false, whole: value });
    }
  }

  /** A weak password is masked only where it follows its name. */
  addLabelled(label: string, value: string, source: string): void {
    this.needles.set(label + value, { source, certain: false, labelLength: label.length });
  }

  /** Known values only, plain or encoded. */
  findValues(text: string): SecretSpan[] {
    return this.needles.size === 0 ? [] : this.search(text, (part) => this.plainValues(part), ENCODING_DEPTH);
  }

  /** Known values and token shapes, plain or encoded. */
  findAll(text: string): SecretSpan[] {
    return this.search(text, (part) => [...this.plainValues(part), ...findTokens(part)], ENCODING_DEPTH);
  }

  mask(text: string): string {
    return maskSpans(text, this.findAll(text));
  }

  private plainValues(text: string): SecretSpan[] {
    const spans: SecretSpan[] = [];
    for (const [needle, { whole, labelLength = 0, ...found }] of this.needles) {
      for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + needle.length)) {
        const [start, end] =
          whole === undefined ? [at + labelLength, at + needle.length] : grow(text, at, needle, whole);
        spans.push({ start, end, ...found });
      }
    }
    return spans;
  }

  /** All decoded runs are searched as one text, since a search has a fixed cost and source code has many runs. */
  private search(text: string, find: (text: string) => SecretSpan[], depth: number): SecretSpan[] {
    if (text.length < 4) return [];
    const spans = find(text);
    const runs = depth === 0 ? [] : encodedRuns(text);
    const inner = this.search(runs.map(({ decoded }) => decoded).join("\0"), find, depth - 1).sort(
      (a, b) => a.start - b.start,
    );
    let [next, offset] = [0, 0];
    for (const { start, end, encoding, decoded } of inner.length > 0 ? runs : []) {
      offset += decoded.length + 1;
      for (let span = inner[next]; span && span.start < offset; span = inner[++next]) {
        const alsoPlain =
          encoding === "URL" && find(text.slice(start, end)).some(({ certain }) => certain || !span?.certain);
        if (!alsoPlain) spans.push({ start, end, source: span.source, certain: span.certain, encoding });
      }
    }
    return spans;
  }
}
