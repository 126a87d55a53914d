import { useEffectEvent, useLayoutEffect } from "react";
import { useStoredChoice } from "@/components/ui/use-stored-choice";
import { isTyping, noteFocus } from "./typing";

/** A deciding key waits this long, in case it is the first letter of a word. */
const NEXT_LETTER_MS = 300;

interface Shortcut {
  key: string;
  decides: boolean;
  act: (() => void) | null;
}

const shortcuts = new Set<Shortcut>();
let deciding: { shortcut: Shortcut; timer: number } | undefined;

function decideSoon(shortcut: Shortcut): void {
  const timer = window.setTimeout(() => {
    deciding = undefined;
    // Its button may have gone off since.
    if (shortcuts.has(shortcut)) shortcut.act?.();
  }, NEXT_LETTER_MS);
  deciding = { shortcut, timer };
}

function onKeyDown(event: KeyboardEvent): void {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const shortcut = [...shortcuts].find(({ key }) => key === event.key);
  const first = deciding?.shortcut;
  if (first && event.repeat) return;
  if (first && event.key.length === 1) {
    clearTimeout(deciding?.timer);
    deciding = undefined;
    // Of two deciding keys the first counts, unless a third letter shows them to be a word.
    if (shortcut?.decides) decideSoon(first);
    if (deciding) return;
  }
  if (isTyping(event, !first && shortcut !== undefined)) return;
  if (event.repeat || !shortcut?.act || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  if (shortcut.decides) decideSoon(shortcut);
  else shortcut.act();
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
export function useShortcut(key: string, action: () => void, enabled = true, { decides = false } = {}): void {
  const [setting] = useShortcutsSetting();
  const act = useEffectEvent(action);
  const active = enabled && (setting === "on" || key === "?");
  // Before the paint, so that a key is on exactly when its button is.
  useLayoutEffect(() => {
    const shortcut = { key, decides, act: active ? () => act() : null };
    listen();
    shortcuts.add(shortcut);
    return () => void shortcuts.delete(shortcut);
  }, [key, decides, active]);
}
