import type { CommandObject, CommandReport, Decision } from "@/lib/domain/command";
import { messageOf } from "@/lib/domain/common/errors";
import { pendingConnection } from "@/lib/domain/network/connection";
import { answerLabel } from "@/lib/domain/review/answers";
import { factsOf, reachOf } from "@/lib/domain/review/reach";
import type { CaperClient } from "@/sdk/client";
import { CaperError } from "@/sdk/errors";
import { effectReport } from "../display/effect-report";
import { oneLine, paint, visible } from "../terminal";
import { briefOf } from "./brief";
import { type Keyboard, say } from "./keyboard";

/** A report that is longer with its diffs shows them only on request. */
const SCREENS_OF_LINES = 150;
const COMMIT_WAIT_MS = 3000;
const MAX_COMMENT = 4000;
const ANSWERS = {
  c: { verdict: "commit" },
  a: { verdict: "commit", scope: "session" },
  r: { verdict: "rollback" },
} satisfies Record<string, Pick<Decision, "verdict" | "scope">>;

export interface Question {
  keyboard: Keyboard;
  id: string;
  /** Reads the hold. With an agent's token, that shows no content. */
  reader: CaperClient;
  /** Called when the person wants to decide, or to see content. */
  reviewer(): Promise<CaperClient>;
  /** Further keys, each of which ends the question, and what they do. */
  exits: Record<string, string>;
  signal?: AbortSignal;
}

/** The key that ended it, or why no key did. */
export type Ending = { kind: "answered" | "gone" } | { kind: "left"; key: string };

function requestOf({ report }: CommandReport): string[] {
  const pending = report && pendingConnection(report.network);
  if (!pending?.access) return [];
  const { once, later } = reachOf(pending);
  const request = pending.url ? [`${pending.method ?? ""} ${pending.url}`] : [];
  const reach = `Once covers: ${once}. The session, for 24 hours: ${later}.`;
  return [...request, ...factsOf(pending), reach].map((line) => oneLine(line, 500));
}

function outputOf({ stdout, stderr }: CommandObject): string[] {
  const streams = Object.entries({ stdout, stderr });
  return streams.flatMap(([name, text]) =>
    text ? [`${paint("bold", name)}\n${visible(text).replace(/^/gm, "  ")}`] : [],
  );
}

function details(command: CommandObject, report: CommandReport, all: boolean): string {
  const whole = [effectReport(command, report, { diffs: true, all }), ...outputOf(command)].join("\n\n");
  const isShort = whole.split("\n").length <= SCREENS_OF_LINES && whole.length <= SCREENS_OF_LINES * 200;
  return all || isShort ? whole : effectReport(command, report, { diffs: false, all });
}

function keysFor({ hold }: CommandObject, exits: Question["exits"]): Record<string, string> {
  const answers: Record<string, string> =
    hold === "connection"
      ? { c: "allow once", a: "allow for session", r: "deny and roll back" }
      : { c: "commit", r: "roll back" };
  return { ...answers, m: "comment", d: "all diffs and output", ...exits };
}

async function describeResult(client: CaperClient, held: CommandObject, decision: Decision): Promise<string> {
  const decided = await client.decide(held.id, decision);
  if (decided.state === "held" && decided.reportHash === held.reportHash) {
    return "Approved. It waits for a second reviewer.";
  }
  if (held.hold === "connection") return `Answered: ${answerLabel({ hold: held.hold, ...decision })}.`;
  if (decision.verdict === "rollback") return "Rolled back.";
  const { state, reason } = await client.wait(held.id, { maxWaitMs: COMMIT_WAIT_MS, untilHeld: true });
  if (state === "committed") return "Committed.";
  return state === "committing" ? "Committing." : `Not committed. ${reason ?? ""}`;
}

/** Shows one hold and takes the answer, which names the report that was on screen. */
export async function putQuestion({ keyboard, id, reader, reviewer, exits, signal }: Question): Promise<Ending> {
  // The hash is read first, so a report that is newer than it only makes the answer stale.
  const command = await reader.get(id);
  const { state, reportHash } = command;
  if (state !== "held" || !reportHash) return { kind: "gone" };
  const report = await reader.report(id);
  if (!report.withheld) say(`\n${details(command, report, false)}`);
  const keys = keysFor(command, exits);
  const menu = Object.entries(keys).map(([key, action]) => `${paint("bold", `[${key}]`)} ${action}`);
  let comment: string | undefined;

  say(["", ...briefOf(command, report), ...requestOf(report)].join("\n"));
  for (;;) {
    say(menu.join("  "));
    const key = await keyboard.key(Object.keys(keys), signal, { deciding: Object.keys(ANSWERS) });
    if (key === undefined) return { kind: "gone" };
    if (key in exits) return { kind: "left", key };
    if (key === "m") {
      comment = (await keyboard.line("Comment for the agent: "))?.slice(0, MAX_COMMENT) ?? comment;
      continue;
    }
    try {
      const client = await reviewer();
      if (key === "c" || key === "a" || key === "r") {
        say(visible(await describeResult(client, command, { ...ANSWERS[key], reportHash, comment })));
        return { kind: "answered" };
      }
      say(`\n${details(await client.get(id), await client.report(id), true)}\n`);
    } catch (error) {
      say(paint("red", visible(messageOf(error))));
      if (error instanceof CaperError && error.status === 409) return { kind: "gone" };
    }
  }
}
