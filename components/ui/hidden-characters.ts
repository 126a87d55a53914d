// Controls, bidirectional and zero-width marks, lone surrogates, and blanks that pass for a space. Not tab or newline.
const HIDDEN = /((?![\t\n ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

const NAMES: Record<string, string> = { "\0": "NUL", "\b": "BS", "\r": "CR", "\x1b": "ESC", "\x7f": "DEL" };

export interface TextPiece {
  /** Where the piece starts in the text. */
  offset: number;
  text: string;
  /** Whether `text` is the name of a character that would otherwise not be seen. */
  hidden: boolean;
}

function nameOf(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  return NAMES[character] ?? `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
}

export function splitHidden(text: string): TextPiece[] {
  const pieces: TextPiece[] = [];
  let offset = 0;
  for (const [index, part] of text.split(HIDDEN).entries()) {
    const hidden = index % 2 === 1;
    if (part) pieces.push({ offset, text: hidden ? nameOf(part) : part, hidden });
    offset += part.length;
  }
  return pieces;
}

/** For places that take only a string, such as a title, an option or a notification. */
export function revealHidden(text: string): string {
  return splitHidden(text)
    .map((piece) => (piece.hidden ? `‹${piece.text}›` : piece.text))
    .join("");
}
