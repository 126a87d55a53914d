import { useEffectEvent, useLayoutEffect } from "react";
import { useStoredChoice } from "@/components/ui/use-stored-choice";
import { isTyping, noteFocus } from "./typing";

const shortcuts = new Set<{ key: string; act: (() => void) | null }>();

function onKeyDown(event: KeyboardEvent): void {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const bound = [...shortcuts].filter(({ key }) => key === event.key);
  if (isTyping(event, bound.length > 0) || event.repeat || document.querySelector("dialog[open]")) return;
  for (const { act } of bound) {
    if (act) event.preventDefault();
    act?.();
  }
}

/** Adding a listener again changes nothing, and they stay, so that typing is followed from one page to the next. */
function listen(): void {
  document.addEventListener("keydown", onKeyDown);
  document.addEventListener("pointerdown", noteFocus);
  document.addEventListener("focusin", noteFocus);
}

/** Speech input and some keyboards press letters by accident, so single keys can be switched off. */
export function useShortcutsSetting(): ["on" | "off", (choice: "on" | "off") => void] {
  return useStoredChoice("caper-shortcuts", ["on", "off"]);
}

/** One key for one action. A key that is held down acts once, and none acts amid typing or behind a dialog. */
export function useShortcut(key: string, action: () => void, enabled = true): void {
  const [setting] = useShortcutsSetting();
  const act = useEffectEvent(action);
  const active = enabled && (setting === "on" || key === "?");
  // Before the paint, so that a key is on exactly when its button is.
  useLayoutEffect(() => {
    const shortcut = { key, act: active ? () => act() : null };
    listen();
    shortcuts.add(shortcut);
    return () => void shortcuts.delete(shortcut);
  }, [key, active]);
}
