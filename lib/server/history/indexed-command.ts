import type { Assessment, Command, ScoredCommand, Verdict } from "@/lib/generated/prisma/client";
import type { Transaction } from "../db";

type OwnFields =
  | "id"
  | "tool"
  | "command"
  | "task"
  | "reason"
  | "tokenId"
  | "ownerId"
  | "score"
  | "verdict"
  | "humanVerdict"
  | "policyFolders";

export interface IndexedAssessment
  extends Pick<
    Assessment,
    "latencyMs" | "score" | "verdict" | "escalated" | "observeOnly" | "policyVersion" | "rules"
  > {
  day: string;
  /** In milliseconds. */
  time: number;
  mustHold: boolean;
}

/** A row of `scored_commands`, by its columns' names. */
export interface ScoredRow
  extends Pick<ScoredCommand, "workspace" | "score" | "escalated" | "verdict" | "answer" | "source"> {
  command_id: string;
  day: string;
  must_hold: boolean;
  sample_rate: number;
  awaits_check: boolean;
  waited_ms: number | null;
  latency_ms: number | null;
}

/** All that the index and the tallies take from one command. */
export interface IndexedCommand extends Pick<Command, OwnFields> {
  /** Its folder, until a report names the workspace. */
  place: string;
  reported: boolean;
  sessionName: string | null;
  waitedMs: number | null;
  labelled: Verdict | null;
  /** Null without a stored report. */
  reportBytes: number | null;
  assessment: IndexedAssessment | null;
  /** How it has been counted so far. */
  scored: ScoredRow | null;
}

export function loadCommands(tx: Transaction, ids: string[]): Promise<IndexedCommand[]> {
  return tx.$queryRaw<IndexedCommand[]>`
    SELECT id, command, tool, task, reason, token_id AS "tokenId", owner_id AS "ownerId",
      score, verdict, human_verdict AS "humanVerdict", coalesce(policy_folders, '{}') AS "policyFolders",
      coalesce(workspace, cwd) AS place, workspace IS NOT NULL AS reported,
      (1000 * extract(epoch FROM decided_at - held_at))::float8 AS "waitedMs",
      (SELECT name FROM sessions WHERE id = c.session_id) AS "sessionName",
      (SELECT answer FROM labels WHERE command_id = c.id) AS labelled,
      (SELECT octet_length(report) FROM command_reports WHERE command_id = c.id) AS "reportBytes",
      (SELECT to_json(s) FROM scored_commands s WHERE command_id = c.id) AS scored,
      (SELECT to_json(a) FROM (
        SELECT score, verdict, escalated, rules, created_at::date AS day, must_hold IS NOT NULL AS "mustHold",
          observe_only AS "observeOnly", policy_version AS "policyVersion", 1000 * extract(epoch FROM created_at) AS time,
          CASE WHEN model IS NOT NULL THEN coalesce(latency_ms, 0) END AS "latencyMs"
        FROM assessments WHERE command_id = c.id) a) AS assessment
    FROM commands c WHERE id IN (SELECT json_array_elements_text(${JSON.stringify(ids)}::text::json))`;
}
