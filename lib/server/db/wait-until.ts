import { lifecycle } from "../lifecycle";
import { subscribe } from "./notifications";
import { isOutage } from "./outage";

export interface Wait<Value, Message> {
  topic: string;
  ms: number;
  signal?: AbortSignal;
  read(): Promise<Value>;
  done(value: Value): boolean;
  /** Which messages are worth another read, given the last one. All of them by default. */
  wakes?(message: Message, value: Value): boolean;
}

/**
 * Reads again on each message of the topic, until the value is `done`, the time is up, the caller leaves or the app
 * shuts down. Returns the last value read. It sits out a restart of the database, after which every listener wakes.
 */
export async function waitUntil<Value, Message = unknown>(wait: Wait<Value, Message>): Promise<Value> {
  const { topic, ms, signal, read, done, wakes = () => true } = wait;
  const inbox: (Message | null)[] = [];
  let wake = (): void => undefined;
  let expired = ms <= 0;
  const expire = (): void => {
    expired = true;
    wake();
  };
  const isOver = (): boolean => expired || signal?.aborted === true || lifecycle().draining;
  const timer = setTimeout(expire, Math.max(ms, 0));
  signal?.addEventListener("abort", expire);
  const unsubscribe = subscribe<Message>(topic, (message) => {
    inbox.push(message);
    wake();
  });

  try {
    let last: { value: Value } | undefined;
    let outage: unknown;
    do {
      inbox.length = 0;
      try {
        last = { value: await read() };
        outage = undefined;
        if (done(last.value)) break;
      } catch (error) {
        if (!isOutage(error)) throw error;
        outage = error;
        // One lost connection of the pool brings no message from the listener's.
        setTimeout(() => inbox.push(null) && wake(), 500).unref();
      }
      const matters = (message: Message | null): boolean => !message || !last || wakes(message, last.value);
      while (!isOver() && !inbox.splice(0).some(matters)) await new Promise<void>((resolve) => (wake = resolve));
    } while (!isOver());
    if (!last) throw outage;
    return last.value;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", expire);
    unsubscribe();
  }
}
