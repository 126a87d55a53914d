export type SearchParams = Record<string, string | string[] | undefined>;

/** A form sends its empty fields too. They mean the same as absent ones. */
export function givenValues(entries: Iterable<[string, unknown]>): Record<string, string> {
  const firsts = [...entries].map(([name, value]) => [name, Array.isArray(value) ? value[0] : value]);
  return Object.fromEntries(
    firsts.flatMap(([name, value]) => (typeof value === "string" && value.trim() ? [[name, value.trim()]] : [])),
  );
}

export function withQuery(path: string, values: Record<string, string | number | null | undefined>): string {
  const given = givenValues(Object.entries(values).map(([name, value]) => [name, value?.toString()]));
  const query = new URLSearchParams(given).toString();
  return query ? `${path}?${query}` : path;
}
