import { useSyncExternalStore } from "react";

function subscribe(listener: () => void): () => void {
  window.addEventListener("storage", listener);
  return () => window.removeEventListener("storage", listener);
}

/** A preference that this browser remembers. The first choice is the default. */
export function useStoredChoice<const Choice extends string>(
  key: string,
  choices: readonly [Choice, ...Choice[]],
): [Choice, (choice: Choice) => void] {
  const stored = useSyncExternalStore(
    subscribe,
    () => localStorage.getItem(key),
    () => null,
  );
  function store(choice: Choice): void {
    localStorage.setItem(key, choice);
    // The browser tells only the other tabs.
    window.dispatchEvent(new StorageEvent("storage", { key }));
  }
  return [choices.find((choice) => choice === stored) ?? choices[0], store];
}
