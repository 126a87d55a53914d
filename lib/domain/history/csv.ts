export type CsvValue = string | number | boolean | null;

// A spreadsheet runs a cell that starts with one of these, also after white space and in their full-width forms.
const FORMULA = /^(?:[\t\r\n]|[\s\p{Cc}\p{Cf}]*[=+\-@＝＋－＠])/u;
// Where the list separator is a semicolon or tab, a spreadsheet starts new cells there, inside our quotes.
const FORMULA_AFTER_SEPARATOR = /(?<=[;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])/gu;

function field(value: CsvValue): string {
  if (typeof value !== "string") return value === null ? "" : String(value);
  const text = (FORMULA.test(value) ? `'${value}` : value).replace(FORMULA_AFTER_SEPARATOR, "'");
  return `"${text.replaceAll('"', '""')}"`;
}

/** Tells a spreadsheet that the file is UTF-8. */
export const CSV_BOM = "\uFEFF";

export function csvLine(values: readonly CsvValue[]): string {
  return `${values.map(field).join(",")}\r\n`;
}
