import { rmSync } from "node:fs";
import { writeJson } from "@/lib/machine/files";

const RETRY_MS = 1000;

/** Keeps the file that names each part's process. A part runs on while a full disk keeps it from being recorded. */
export class PartsRecord {
  private readonly parts: Record<string, string | undefined> = {};
  private retry: NodeJS.Timeout | undefined;

  constructor(private readonly path: string) {}

  set(name: string, identity: string | undefined): void {
    this.parts[name] = identity;
    this.save();
  }

  remove(): void {
    clearTimeout(this.retry);
    rmSync(this.path, { force: true });
  }

  private save(): void {
    clearTimeout(this.retry);
    try {
      writeJson(this.path, this.parts);
    } catch {
      this.retry = setTimeout(() => this.save(), RETRY_MS).unref();
    }
  }
}
