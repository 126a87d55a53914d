const MAX_SUBJECTS = 5;

export function listOf(names: string[]): string {
  const shown = names.slice(0, MAX_SUBJECTS).map((name) => name.replace(/\p{C}/gu, "?").slice(0, 300));
  if (names.length > MAX_SUBJECTS) shown.push(`${names.length - MAX_SUBJECTS} more`);
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : (shown[0] ?? "");
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : noun.endsWith("sh") ? "es" : "s"}`;
}
