import { createHash } from "node:crypto";
import type { Row } from "./sqlite-file";

const MAX_UNMATCHED = 150_000;
const MAX_KEY_LENGTH = 256;

export interface RowSource {
  rows: Iterator<Row, undefined>;
  /** The columns to compare, in the same order on both sides. */
  columns: number[];
}

export interface MissingRows {
  missing: number;
  /** Those of them whose rowid is gone too. */
  gone: number;
}

/**
 * Matches rows by their content, since VACUUM or a rebuilt table gives them new rowids. To bound its memory it keeps
 * only so many unmatched rows; an earlier row that finds no room counts as missing, so a loss is never understated.
 */
class Unmatched {
  /** `missing` is below zero for content that so far only the later version has. */
  private readonly byContent = new Map<string, MissingRows>();
  private readonly unkept: MissingRows = { missing: 0, gone: 0 };

  add(content: string, missing: 1 | -1, gone: 0 | 1): void {
    const key = content.length > MAX_KEY_LENGTH ? createHash("sha256").update(content).digest("base64") : content;
    const tally = this.byContent.get(key);
    if (tally) {
      tally.missing += missing;
      tally.gone += gone;
      if (tally.missing === 0) this.byContent.delete(key);
    } else if (this.byContent.size < MAX_UNMATCHED) this.byContent.set(key, { missing, gone });
    else if (missing > 0) {
      this.unkept.missing++;
      this.unkept.gone += gone;
    }
  }

  total(): MissingRows {
    const total = { ...this.unkept };
    for (const { missing, gone } of this.byContent.values()) {
      total.missing += Math.max(0, missing);
      total.gone += Math.max(0, Math.min(missing, gone));
    }
    return total;
  }
}

function contentOf({ values }: Row, { columns }: RowSource): string {
  return columns.map((column) => values[column] ?? "").join("\0");
}

/** Counts the earlier rows that the later version lacks, in one pass over both in the order of their rowids. */
export function missingRows(earlier: RowSource, later: RowSource): MissingRows {
  const unmatched = new Unmatched();
  let [was, now] = [earlier.rows.next().value, later.rows.next().value];
  while (was || now) {
    // Rows without rowids are taken in pairs.
    const [old, recent] = [was?.rowid ?? Number.NaN, now?.rowid ?? Number.NaN];
    const wasContent = was && !(recent < old) ? contentOf(was, earlier) : undefined;
    const nowContent = now && !(old < recent) ? contentOf(now, later) : undefined;
    if (wasContent !== nowContent) {
      const isGone = was?.rowid !== undefined && nowContent === undefined;
      if (wasContent !== undefined) unmatched.add(wasContent, 1, isGone ? 1 : 0);
      if (nowContent !== undefined) unmatched.add(nowContent, -1, 0);
    }
    if (wasContent !== undefined) was = earlier.rows.next().value;
    if (nowContent !== undefined) now = later.rows.next().value;
  }
  return unmatched.total();
}
