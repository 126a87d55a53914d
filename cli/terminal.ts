/** Commands, paths and reasons come from an agent, so their control characters must not reach the terminal. */
export function visible(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

export function oneLine(text: string, width = 100): string {
  const characters = [
    ...visible(text)
      .replace(/\s*\n\s*/g, " ⏎ ")
      .replaceAll("\t", " "),
  ];
  return characters.length > width ? `${characters.slice(0, width - 1).join("")}…` : characters.join("");
}

/** Caper's own words go to stderr, which leaves stdout to the command. */
export function tell(message: string): void {
  process.stderr.write(`caper: ${visible(message)}\n`);
}

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

const COLOURS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;
type Colour = keyof typeof COLOURS;

export function paint(colour: Colour, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? `\x1b[${COLOURS[colour]}m${text}\x1b[0m` : text;
}

const DIFF_COLOURS: Record<string, Colour> = { "+": "green", "-": "red", "@": "cyan" };

export function colourDiff(diff: string): string {
  const lines = visible(diff).trimEnd().split("\n");
  return lines.map((line) => paint(DIFF_COLOURS[line[0] ?? ""] ?? "dim", line)).join("\n");
}

/** Aligns every column but the last. */
export function table(rows: string[][]): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = rows[0]?.map((_, column) => width(column)) ?? [];
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}
