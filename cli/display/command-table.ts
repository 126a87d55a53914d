import type { CommandObject } from "@/lib/domain/command";
import { oneLine, table } from "../terminal";

export function localTime(iso: string): string {
  return new Date(iso).toLocaleString("sv-SE");
}

export function commandTable(commands: CommandObject[]): string {
  const rows = commands.map(({ id, createdAt, state, score, exitCode, command }) => [
    ...[id, localTime(createdAt), state.replace("_", " "), String(score ?? "-"), String(exitCode ?? "-")],
    oneLine(command, 70),
  ]);
  return table([["ID", "SUBMITTED", "STATE", "SCORE", "EXIT", "COMMAND"], ...rows]);
}
