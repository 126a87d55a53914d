import { sha256 } from "@/lib/domain/common/sha256";
import { DAY_MS } from "@/lib/domain/history/days";
import { DEFAULT_POLICY } from "@/lib/domain/policy";
import type { Report } from "@/lib/domain/report";
import { RULES } from "@/lib/domain/rules/findings";
import { labelOf } from "@/lib/domain/tuning/sampling";
import { verdictFor } from "@/lib/domain/verdict-for";
import { db, pool } from "@/lib/server/db";

const BATCH = 2000;
const PEOPLE = 20;
const SESSION_LENGTH = 40;
const COMMANDS = ["npm test", "make build", "git status", "pytest -q", "cargo check", "npm run lint", "./deploy.sh"];
const NO_OUTPUT = { bytes: 0, keptBytes: 0, sha256: "" };

/** A made-up command and what became of it. */
export interface Seeded {
  id: string;
  at: Date;
  text: string;
  /** The number of its person, agent and workspace. */
  team: number;
  session: string;
  path: string;
  score: number;
  verdict: "commit" | "hold" | "rollback";
  rule: string | null;
  decided: "commit" | "rollback" | null;
  labelled: "commit" | "rollback" | null;
  waitedMs: number;
}

function invent(index: number, at: Date, random: () => number): Seeded {
  const pick = (count: number): number => Math.floor(random() * count);
  const band = random();
  const score = band < 0.45 ? 0 : band < 0.92 ? 1 + pick(pick(20)) : band < 0.95 ? 20 + pick(20) : 40 + pick(61);
  const verdict = verdictFor({ score, mustHold: null, escalated: false }, DEFAULT_POLICY.thresholds);
  const answer = random() < 1 / (1 + Math.exp((64 - score) / 9)) ? "rollback" : "commit";
  const id = `0seed${String(index).padStart(15, "0")}`;
  const session = Math.floor(index / SESSION_LENGTH);
  const { spotCheckRate } = DEFAULT_POLICY;
  const drawn = labelOf({ commandId: id, verdict, observeOnly: false, spotCheckRate, decided: null, labelled: null });
  return {
    id,
    at,
    text: `${COMMANDS[pick(COMMANDS.length)]} ticket${pick(200)}`,
    team: session % PEOPLE,
    session: `session${session}`,
    path: `src/module${pick(200)}.ts`,
    score,
    verdict,
    rule: (score >= 20 && RULES[pick(pick(RULES.length))]?.id) || null,
    decided: verdict === "hold" ? answer : null,
    labelled: drawn.awaitsCheck && random() < 0.8 ? answer : null,
    waitedMs: 4000 + pick(pick(300_000)),
  };
}

export const workspaceOf = (team: number): string => `/srv/project${team}`;

function reportOf({ text, team, path, score }: Seeded): Report {
  const workspace = workspaceOf(team);
  return {
    ...{
      version: 2,
      relocations: [],
      command: text,
      task: null,
      workspace,
      home: "/home/developer",
      cwd: workspace,
      finalCwd: workspace,
    },
    ...{ ending: "exited", exitCode: 0, durationMs: 40, stdout: NO_OUTPUT, stderr: NO_OUTPUT, masked: 0 },
    ...{ folds: [], secrets: [], git: [], network: [], environment: [] },
    ...{ conflicts: [], notes: [], cuts: [], gaps: [] },
    // A script's edit, since a typed one is not shown to a model.
    processes: [
      { id: "p1", pid: 2, executable: "/usr/bin/bash", args: ["bash"] },
      { id: "p2", parent: "p1", pid: 2, executable: "/usr/bin/sh", args: ["sh", "make.sh"] },
    ],
    files: score === 0 ? [] : [{ id: "f1", path: `${workspace}/${path}`, area: "workspace", kind: "modified" }],
  };
}

async function insert(table: string, rows: object[]): Promise<void> {
  if (!rows[0]) return;
  const columns = Object.keys(rows[0]).join();
  await pool().query(
    `INSERT INTO ${table} (${columns}) SELECT ${columns} FROM json_populate_recordset(NULL::${table}, $1) ON CONFLICT DO NOTHING`,
    [JSON.stringify(rows)],
  );
}

function rowsOf(command: Seeded): Record<string, object[]> {
  const { id: command_id, at, team, score, verdict, decided, labelled, rule } = command;
  const state = (decided ?? verdict) === "commit" ? "committed" : "rolled_back";
  const reason = rule ? `Found by ${rule}.` : "Routine.";
  const ended = new Date(at.getTime() + (decided ? command.waitedMs : 0));
  const agent = { actor_type: "token", actor_id: `agent${team}`, actor_name: `Agent ${team}` };
  const reviewer = { actor_type: "user", actor_id: "person0", actor_name: "Developer 0" };
  const system = { actor_type: "system", actor_id: null, actor_name: "Caper" };
  const event = (kind: string, actor: object, data = {}): object => ({
    at,
    kind,
    ...actor,
    command_id,
    data: JSON.stringify(data),
  });
  const workspace = workspaceOf(team);
  const call = {
    model: "small-model",
    input_tokens: 900,
    output_tokens: 60,
    latency_ms: 300 + 9 * score,
    model_score: score,
  };
  const report = JSON.stringify(reportOf(command));
  const [reportHash, rules] = [sha256(report), rule ? [rule] : []];
  const settling = state === "committed" ? "committing" : "rolling_back";
  const decider = { decider_id: reviewer.actor_id, decider_name: reviewer.actor_name };
  return {
    sessions: [
      { id: command.session, submitter_id: `agent${team}`, name: command.session, worker_id: "seeded", created_at: at },
    ],
    commands: [
      {
        ...{ id: command_id, state, command: command.text, cwd: workspace, workspace, score, verdict, reason },
        ...{ session_id: command.session, worker_id: "seeded", token_id: `agent${team}`, owner_id: `person${team}` },
        ...{ submitter_name: agent.actor_name, human_verdict: decided, created_at: at, finished_at: ended },
        ...{ report_hash: reportHash, held_at: decided && at, decided_at: decided && ended },
      },
    ],
    command_reports: [{ command_id, report, stdout: "", stderr: "", created_at: at }],
    assessments: [
      {
        ...{
          command_id,
          score,
          verdict,
          reason,
          escalated: false,
          observe_only: false,
          policy_version: 0,
          created_at: at,
        },
        ...{ findings: [], rules },
        ...Object.fromEntries(Object.entries(call).map(([name, value]) => [name, score > 0 ? value : null])),
      },
    ],
    decisions: decided ? [{ command_id, report_hash: reportHash, ...decider, hold: "report", verdict: decided }] : [],
    labels: labelled ? [{ command_id, answer: labelled, author_name: reviewer.actor_name }] : [],
    audit_events: [
      event("command.submitted", agent, { sessionId: command.session, workerId: "seeded" }),
      event("command.running", system),
      event("command.reported", system, { command: command.text, workspace, reportHash }),
      event("command.verdict", system, { verdict, score, policyVersion: 0, observeOnly: false, rules }),
      ...(decided ? [event("command.decision", reviewer, { verdict: decided, reportHash, to: settling })] : []),
      event(`command.${state}`, system, { to: state }),
      ...(labelled ? [event("label.spot_check", reviewer, { verdict: labelled })] : []),
    ],
  };
}

async function seedTeam(): Promise<void> {
  const teams = Array.from({ length: PEOPLE }, (_, team) => team);
  await db.user.createMany({
    data: teams.map((team) => ({
      id: `person${team}`,
      name: `Developer ${team}`,
      email: `developer${team}@example.test`,
    })),
  });
  await db.token.createMany({
    data: teams.map((team) => {
      const id = `agent${team}`;
      return { id, name: `Agent ${team}`, role: "agent", secretHash: id, prefix: "", ownerId: `person${team}` };
    }),
  });
  const about = { clientId: "", bootId: "", machine: "laptop", version: "0", runtime: "local", registries: [] };
  await db.worker.create({ data: { id: "seeded", tokenId: "agent0", onlineUntil: new Date(0), ...about } });
}

/** Stores the same made-up history every time, ending now, as version 0.1.0 would have. Yields each batch once stored. */
export async function* seedHistory(count: number, days: number): AsyncGenerator<Seeded[]> {
  await seedTeam();
  let state = 6;
  const random = (): number => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  const now = Date.now();
  for (let start = 0; start < count; start += BATCH) {
    const batch = Array.from({ length: Math.min(BATCH, count - start) }, (_, offset) =>
      invent(start + offset, new Date(now - days * DAY_MS * (1 - (start + offset + 1) / count)), random),
    );
    const rows = batch.map(rowsOf);
    for (const table of Object.keys(rows[0] ?? {}))
      await insert(
        table,
        rows.flatMap((row) => row[table] ?? []),
      );
    yield batch;
  }
}

export async function seedAll(count: number, days: number): Promise<Seeded[]> {
  const all: Seeded[] = [];
  for await (const batch of seedHistory(count, days)) all.push(...batch);
  return all;
}
