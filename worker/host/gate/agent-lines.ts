import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Hashes of the lines that agents have written to tie a credential to a host. It outlasts sessions and restarts. */
export class AgentLines {
  private readonly path: string;
  private readonly known: Set<string>;

  constructor(caperHome: string) {
    this.path = join(caperHome, "worker/agent-lines");
    this.known = new Set(existsSync(this.path) ? readFileSync(this.path, "utf8").split("\n") : []);
  }

  add(hashes: string[]): void {
    const added = hashes.filter((hash) => !this.known.has(hash));
    if (added.length === 0) return;
    mkdirSync(dirname(this.path), { recursive: true });
    appendFileSync(this.path, `\n${added.join("\n")}`, { mode: 0o600, flush: true });
    for (const hash of added) this.known.add(hash);
  }

  among(hashes: string[]): string[] {
    return hashes.filter((hash) => this.known.has(hash));
  }
}
