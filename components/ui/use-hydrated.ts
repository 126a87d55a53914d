import { useSyncExternalStore } from "react";

const subscribe = (): (() => void) => () => undefined;

/** False until the page's scripts have taken over, so that a control can stay off while it would do nothing. */
export function useHydrated(): boolean {
  return useSyncExternalStore(
    subscribe,
    () => true,
    () => false,
  );
}
