import { readIfPresent } from "@/lib/machine/files";
import { visible } from "../terminal";

/** A press that was meant for the last question must not answer this one. */
const ARMING_MS = 400;
/** Letters that follow each other more closely than this are text. */
const PAUSE_MS = 1000;
/** A deciding key waits this long, in case it is the first letter of a word. */
const NEXT_LETTER_MS = 300;
const [INTERRUPT, END, ESCAPE, ERASE_LINE] = ["\x03", "\x04", "\x1b", "\x15"];
export const ENTER = "\r";

/** A job in the background would be stopped by the kernel for reading its terminal. */
function isInForeground(): boolean {
  const [, , group, , , foreground] = readIfPresent("/proc/self/stat")?.split(") ").at(-1)?.split(" ") ?? [];
  return group === foreground;
}

export function hasKeyboard(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY) && isInForeground();
}

export function say(text: string): void {
  process.stderr.write(`${text}\n`);
}

interface KeyOptions {
  /** Nothing is at stake, so there is no wait. */
  atOnce?: boolean;
  deciding?: string[];
}

/** The terminal, key by key and without echo. What is typed while nothing is asked is dropped. */
export class Keyboard {
  private take: ((typed: string) => void) | undefined;
  private lastStrayAt = 0;

  private readonly onData = (typed: string): void => {
    if (typed.includes(INTERRUPT)) process.kill(process.pid, "SIGINT");
    if (this.take) this.take(typed);
    else this.lastStrayAt = Date.now();
  };

  constructor() {
    process.stdin.setRawMode(true).setEncoding("utf8").on("data", this.onData).resume();
  }

  close(): void {
    process.stdin.off("data", this.onData).setRawMode(false).pause();
  }

  /** One of these keys, pressed by itself: a paste, a held key or a word is none. Nothing, once `signal` aborts. */
  async key<Key extends string>(
    keys: Key[],
    signal?: AbortSignal,
    { atOnce = false, deciding = [] }: KeyOptions = {},
  ): Promise<Key | undefined> {
    const armedAt = Date.now() + ARMING_MS;
    for (;;) {
      const typed = await this.next(signal);
      if (typed === undefined) return undefined;
      const key = keys.find((one) => one === typed.replace("\n", ENTER));
      const isArmed = atOnce || Date.now() >= Math.max(armedAt, this.lastStrayAt + PAUSE_MS);
      if (key && isArmed) {
        const following = deciding.includes(key) ? await this.next(AbortSignal.timeout(NEXT_LETTER_MS)) : undefined;
        if (following === undefined || following === ENTER) return key;
      }
      this.lastStrayAt = Date.now();
    }
  }

  /** A line of text, or nothing after Escape. It cannot be cut short, or the rest of it would go to the shell. */
  async line(prompt: string, { secret = false } = {}): Promise<string | undefined> {
    let line: string[] = [];
    const { stderr } = process;
    stderr.write(prompt);
    for (;;) {
      const typed = (await this.next()) ?? END;
      if ([END, ESCAPE, INTERRUPT].includes(typed)) return void say("");
      const [text = "", ...rest] = typed.startsWith(ESCAPE) ? [] : typed.split(/[\r\n]/);
      for (const character of text) {
        const erased = character === ERASE_LINE ? line.length : "\x7f\b".includes(character) ? 1 : 0;
        const echo = erased ? "\b \b".repeat(Math.min(erased, line.length)) : visible(character);
        line = erased ? line.slice(0, -erased) : [...line, character];
        if (!secret) stderr.write(echo);
      }
      if (rest.length === 0) continue;
      say("");
      return line.join("");
    }
  }

  private next(signal?: AbortSignal): Promise<string | undefined> {
    return new Promise((resolve) => {
      const give = (typed?: string): void => {
        this.take = undefined;
        signal?.removeEventListener("abort", giveUp);
        resolve(typed);
      };
      const giveUp = (): void => give();
      this.take = give;
      if (signal?.aborted) giveUp();
      else signal?.addEventListener("abort", giveUp);
    });
  }
}
