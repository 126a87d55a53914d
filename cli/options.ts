export function parseSeconds(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const seconds = Number(text);
  if (!(seconds > 0 && seconds <= 86_400)) {
    throw new Error(`${flag} takes a number of seconds above 0 and up to 86400, not "${text}".`);
  }
  return Math.ceil(seconds * 1000);
}

export function parseChoice<Choice extends string>(
  name: string,
  text: string | undefined,
  choices: readonly Choice[],
): Choice {
  const choice = choices.find((candidate) => candidate === text);
  if (choice) return choice;
  throw new Error(`${name} must be one of ${choices.join(", ")}${text === undefined ? "" : `, not "${text}"`}.`);
}

export function parseId(positionals: string[], usage: string): string {
  const [id] = positionals;
  if (!id || positionals.length > 1) throw new Error(`Give one command id: \`${usage}\`. \`caper log\` lists them.`);
  return id;
}
