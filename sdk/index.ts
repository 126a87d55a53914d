export type { CommandList, CommandObject, CommandReport, Decision, Status } from "@/lib/domain/command";
export type { FileChange, ToolCallInput } from "@/lib/domain/tool-call";
export { type CallOptions, CaperClient, type ListOptions, type RunOptions, type WaitOptions } from "./client";
export type { Connection } from "./connection";
export { CaperError } from "./errors";
export { EXIT_CODES, type Outcome, outcomeOf } from "./outcome";
