import { singleton } from "./singleton";

export const lifecycle = singleton("lifecycle", () => ({ draining: false, unfinished: new Set<Promise<unknown>>() }));

/** A graceful shutdown waits for this work. */
export function track<T>(work: Promise<T>): Promise<T> {
  const { unfinished } = lifecycle();
  const forget = (): boolean => unfinished.delete(work);
  unfinished.add(work);
  work.then(forget, forget);
  return work;
}
