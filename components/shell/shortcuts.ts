import { useEffectEvent, useLayoutEffect } from "react";
import { useStoredChoice } from "@/components/ui/use-stored-choice";

const TYPING = "input:not([type=checkbox]), textarea, select, [contenteditable], [role=slider]";

/** Speech input and some keyboards press letters by accident, so single keys can be switched off. */
export function useShortcutsSetting(): ["on" | "off", (choice: "on" | "off") => void] {
  return useStoredChoice("caper-shortcuts", ["on", "off"]);
}

/** One key for one action. A key that is held down acts once, and none acts in a field or behind a dialog. */
export function useShortcut(key: string, action: () => void, enabled = true): void {
  const [setting] = useShortcutsSetting();
  const act = useEffectEvent(action);
  const active = enabled && (setting === "on" || key === "?");
  // Before the paint, so that a key is on exactly when its button is.
  useLayoutEffect(() => {
    if (!active) return;
    function onKeyDown(event: KeyboardEvent): void {
      if (event.key !== key || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.target instanceof Element && event.target.closest(TYPING)) return;
      if (document.querySelector("dialog[open]")) return;
      event.preventDefault();
      act();
    }
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  }, [key, active]);
}
