const FIELDS = "input:not([type=checkbox]), textarea, select, [contenteditable], [role=slider]";
/** Letters that follow each other more closely than this are text. */
const PAUSE_MS = 1500;

/** The field that was being typed in, until the person leaves it. It may have vanished under their fingers. */
let field: Element | null = null;
let lastLetterAt = Number.NEGATIVE_INFINITY;

function fieldOf({ target }: Event): Element | null {
  return target instanceof Element ? target.closest(FIELDS) : null;
}

/** A click, or focus that moves to something else, ends the typing. */
export function noteFocus(event: Event): void {
  // A dialog that closes by itself hands the focus back, which is no act of the person's.
  if (event.type === "focusin" && field && !field.checkVisibility()) return;
  field = fieldOf(event);
  lastLetterAt = Number.NEGATIVE_INFINITY;
}

/** Whether the key is part of some text: in a field, meant for one that is gone, or after a letter that does nothing. */
export function isTyping(event: KeyboardEvent, isShortcut: boolean): boolean {
  const { key, timeStamp } = event;
  const current = fieldOf(event);
  if (["Escape", "Enter", "Tab"].includes(key) && !event.isComposing) {
    field = null;
    lastLetterAt = Number.NEGATIVE_INFINITY;
    return current !== null;
  }
  field = current ?? field;
  if (field) return true;
  const goesOn = timeStamp - lastLetterAt < PAUSE_MS;
  // Space alone scrolls the page.
  const isText = [...key].length === 1 && (goesOn || (!isShortcut && key !== " "));
  if (isText) lastLetterAt = timeStamp;
  return isText;
}
