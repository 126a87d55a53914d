import { createHmac } from "node:crypto";
import { z } from "zod";
import { type CoverageLoss, coverageLossSchema } from "@/lib/domain/fleet/coverage";
import { commandUrl } from "../commands/command-object";
import { db } from "../db";
import { query, sql } from "../db/sql";
import { settings } from "../settings";

const TIMEOUT_MS = 10_000;
const holdSchema = z.object({ id: z.string(), reportHash: z.string() });
const payloadSchema = z.union([holdSchema, z.object({ loss: coverageLossSchema })]);

/** Slack reads these three as mentions and links. */
function escapeForSlack(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function plain(text: string): object {
  return { type: "section", text: { type: "plain_text", text: text.slice(0, 1500), emoji: false } };
}

interface Message {
  /** The same for each attempt. */
  delivery: string;
  headline: string;
  /** An agent or a developer wrote some of this text, so it goes where Slack reads no markup. */
  lines: string[];
  link: { url: string; label: string };
  facts: { event: string } & Record<string, unknown>;
}

/** Nothing, if the hold has been answered meanwhile. */
async function holdMessage({ id, reportHash }: z.infer<typeof holdSchema>): Promise<Message | undefined> {
  const held = await db.command.findFirst({ where: { id, reportHash, state: "held" } });
  if (!held) return undefined;
  const { hold, command, workspace, score, reason, submitterName: submitter, deadlineAt: expiresAt } = held;
  return {
    delivery: `${id}.${reportHash}`,
    headline: `Caper holds a ${hold === "connection" ? "live connection" : "command"} from ${submitter}`,
    lines: [`$ ${command}`, `Score ${score ?? "unknown"}. ${reason ?? ""}`],
    link: { url: commandUrl(id), label: "Review it" },
    facts: {
      event: "command.held",
      id,
      hold,
      command: command.slice(0, 4000),
      workspace,
      score,
      reason,
      reportHash,
      submitter,
      expiresAt,
    },
  };
}

function lossMessage(loss: CoverageLoss): Message {
  return {
    delivery: loss.id,
    headline: `Caper lost coverage on ${loss.machine}${loss.person ? ` (${loss.person})` : ""}`,
    lines: [loss.reason],
    link: { url: `${settings().publicUrl}/workers/coverage`, label: "See the coverage" },
    facts: { event: "coverage.lost", ...loss },
  };
}

/** Tells the team's webhook about a hold or a loss of coverage. Throwing makes it try again. */
export async function sendWebhook(given: unknown): Promise<void> {
  const payload = payloadSchema.parse(given);
  const { webhook } = settings();
  const message = "loss" in payload ? lossMessage(payload.loss) : await holdMessage(payload);
  if (!webhook || !message) return;

  const { delivery, headline, lines, link, facts } = message;
  const anchor = `<${link.url}|${link.label}>`;
  const body = JSON.stringify({
    text: `${escapeForSlack(headline)}. ${anchor}`,
    blocks: [...[headline, ...lines].map(plain), { type: "section", text: { type: "mrkdwn", text: anchor } }],
    caper: { version: 1, ...facts, url: link.url },
  });
  const timestamp = String(Math.floor(Date.now() / 1000));
  const response = await fetch(webhook.url, {
    method: "POST",
    body,
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUT_MS),
    headers: {
      "content-type": "application/json",
      "caper-delivery": delivery,
      "caper-timestamp": timestamp,
      "caper-signature": `v1=${createHmac("sha256", webhook.secret).update(`${timestamp}.${body}`).digest("hex")}`,
    },
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`The webhook answered ${response.status}.`);
}

/** A delivery that outlasts its timeout belongs to a dead replica, whose jobs graphile-worker would keep for hours. */
export async function releaseAbandonedJobs(): Promise<void> {
  await query(sql`
    SELECT graphile_worker.force_unlock_workers(array_agg(DISTINCT locked_by)) FROM graphile_worker.jobs
    WHERE task_identifier = 'webhook' AND locked_at < now() - interval '1 minute' HAVING count(*) > 0`);
}
