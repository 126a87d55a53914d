import picomatch from "picomatch";
import { isWithin, parentOf } from "@/lib/domain/common/paths";
import { readText } from "../content";
import type { Side } from "./side";

const MAX_PATTERNS = 1000;
/** More wildcards than this could make matching take exponential time. */
const MAX_WILDCARDS = 6;

interface Pattern {
  matches(path: string): boolean;
  ignored: boolean;
}

function parse(text: string): Pattern[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => /^!?\/?[^#!/]/.test(line) && line.length < 300 && line.split("*").length <= MAX_WILDCARDS)
    .slice(0, MAX_PATTERNS)
    .map((line) => {
      const body = line.replace(/^!/, "").replace(/\/$/, "");
      const glob = body.includes("/") ? body.replace(/^\//, "") : `**/${body}`;
      const globs = line.endsWith("/") ? [`${glob}/**/*`] : [glob, `${glob}/**/*`];
      return {
        matches: picomatch(globs, { dot: true, nobrace: true, noextglob: true, nonegate: true }),
        ignored: !line.startsWith("!"),
      };
    });
}

/** A work tree's `.gitignore` files, each read when first needed. */
export class IgnoreRules {
  private readonly byFolder = new Map<string, Pattern[]>();

  constructor(
    private readonly side: Side,
    private readonly top: string,
  ) {}

  ignores(path: string): boolean {
    for (let folder = parentOf(path); isWithin(folder, this.top) && folder !== "/"; folder = parentOf(folder)) {
      const patterns = this.byFolder.get(folder) ?? parse(readText(this.side.entry(`${folder}/.gitignore`))).reverse();
      this.byFolder.set(folder, patterns);
      const last = patterns.find(({ matches }) => matches(path.slice(folder.length + 1)));
      if (last) return last.ignored;
    }
    return false;
  }
}
