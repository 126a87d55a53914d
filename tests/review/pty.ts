import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { inRoot } from "@/scripts/build/inputs";
import { commandLine } from "@/sdk/shell-quote";
import type { TestCaper } from "../support/caper";
import { type ProcessOptions, type Running, startProcess } from "../support/process";
import { until } from "../support/until";

export const PASSPHRASE = "correct horse battery";

const squeezed = (text: string) => stripVTControlCharacters(text).replace(/\s+/g, "");

/** A program in a real terminal. */
export class Terminal {
  readonly running: Running;
  private read = 0;

  constructor(words: string[], { env, ...options }: ProcessOptions) {
    const line = `stty cols 160 rows 60; exec ${commandLine(words)}`;
    const terminal = { TERM: "xterm-256color", SHELL: "/bin/sh", ...env };
    this.running = startProcess("script", ["-qefc", line, "/dev/null"], { ...options, env: terminal });
  }

  /** Waits for text after the last that was waited for. Programs draw spaces in many ways, so those do not count. */
  async shows(text: string): Promise<void> {
    const end = () => squeezed(this.running.output()).indexOf(squeezed(text), this.read) + 1;
    this.read = await until(`the terminal shows "${text}"`, () => end() || false, 60_000).catch((error) => {
      throw new Error(`${error.message}:\n${this.screen().slice(-4000)}`);
    });
  }

  screen(): string {
    return stripVTControlCharacters(this.running.output());
  }

  type(text: string): void {
    this.running.child.stdin?.write(text);
  }

  /** Presses a key once a person could have read what it answers. */
  async press(key: string, afterMs = 600): Promise<void> {
    await sleep(afterMs);
    this.type(key);
  }

  async enter(prompt: string, line: string): Promise<void> {
    await this.shows(prompt);
    this.type(`${line}\r`);
  }

  async exitCode(): Promise<number | null> {
    return (await this.running.done).code;
  }
}

export function caperInTerminal(caper: TestCaper, args: string[], options: ProcessOptions = {}): Terminal {
  const env = { ...caper.env, ...options.env };
  return new Terminal([process.execPath, inRoot("dist/caper.cjs"), ...args], { ...options, env });
}

/** Signs the machine in as the first admin, and gives the token that it took. */
export async function signInAtTerminal(caper: TestCaper, env = {}): Promise<string> {
  const create = ["token", "create", "--role", "reviewer", "--name", "Terminal", "--email", "admin@caper.invalid"];
  const token = (await caper.cli(create)).stdout.trim();
  const terminal = caperInTerminal(caper, ["review", "--sign-in"], { env });
  await terminal.enter("Paste it here:", ` ${token} `);
  await terminal.enter("Choose a passphrase", PASSPHRASE);
  await terminal.enter("Type it again:", PASSPHRASE);
  await terminal.shows("holds to you in its prompt");
  await terminal.exitCode();
  return token;
}
