import { AGENTS } from "./agents";
import { HISTORY } from "./history";
import { REVIEW } from "./review";
import { RUNNING } from "./running";
import { SERVICES } from "./services";

/** They stand apart from the commands' code, so that listing or describing a command does not load it. */
export const COMMANDS = { ...SERVICES, ...RUNNING, ...AGENTS, ...REVIEW, ...HISTORY };

export type CommandName = keyof typeof COMMANDS;

export function isCommand(name: string): name is CommandName {
  return Object.hasOwn(COMMANDS, name);
}
