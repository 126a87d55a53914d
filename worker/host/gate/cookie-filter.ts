import { Transform } from "node:stream";

const OWN_COOKIE = /^\s*(?:__(?:Secure|Host)-)?caper[.-]/i;
const MAX_LINE = 1024 * 1024;

/**
 * Blanks Caper's cookies in each line of this header. It keeps every length, and so needs to know nothing of where one
 * message ends and the next begins.
 */
export function withoutOwnCookies(header: "cookie" | "set-cookie"): Transform {
  const marker = new RegExp(`\\n${header}:`, "i");
  /** The last few characters that passed, in which a marker may have begun. */
  let recent = "";
  let line: string | undefined;

  function blank(value: string): string {
    const cookies = header === "cookie" ? value.split(/(?<=;)/) : [value];
    const kept = cookies.filter((cookie) => !OWN_COOKIE.test(cookie));
    return kept.length === cookies.length ? value : kept.join("").replace(/;$/, "").padEnd(value.length);
  }

  return new Transform({
    transform(chunk: Buffer, _encoding, done): void {
      let passed = "";
      for (let text = chunk.toString("latin1"); text; ) {
        const found = line === undefined ? marker.exec(recent + text) : /\r?\n|\r$/.exec(text);
        const end = !found
          ? text.length
          : line === undefined
            ? found.index + found[0].length - recent.length
            : found.index;
        const part = text.slice(0, end);
        text = text.slice(end);
        if (line === undefined) {
          passed += part;
          recent = found ? "" : (recent + part).slice(-header.length - 1);
          if (found) line = "";
        } else if (found) {
          passed += blank(line + part);
          line = undefined;
        } else line += part;
      }
      done((line?.length ?? 0) > MAX_LINE ? new Error("a header is too long") : null, Buffer.from(passed, "latin1"));
    },
    flush(done): void {
      done(null, Buffer.from(blank(line ?? ""), "latin1"));
    },
  });
}
