import { createHmac } from "node:crypto";
import { z } from "zod";
import { commandUrl } from "../commands/command-object";
import { db } from "../db";
import { query, sql } from "../db/sql";
import { settings } from "../settings";

const TIMEOUT_MS = 10_000;
const payloadSchema = z.object({ id: z.string(), reportHash: z.string() });

/** Slack reads these three as mentions and links. */
function escapeForSlack(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function plain(text: string): object {
  return { type: "section", text: { type: "plain_text", text: text.slice(0, 1500), emoji: false } };
}

/** Tells the team's webhook about a hold, unless it has been answered meanwhile. Throwing makes it try again. */
export async function sendWebhook(payload: unknown): Promise<void> {
  const { id, reportHash } = payloadSchema.parse(payload);
  const { webhook } = settings();
  const held = await db.command.findFirst({ where: { id, reportHash, state: "held" } });
  if (!webhook || !held) return;

  const { hold, command, workspace, score, reason, submitterName: submitter, deadlineAt: expiresAt } = held;
  const url = commandUrl(id);
  const headline = `Caper holds a ${hold === "connection" ? "live connection" : "command"} from ${submitter}`;
  const link = `<${url}|Review it>`;
  const body = JSON.stringify({
    text: `${escapeForSlack(headline)}. ${link}`,
    // The command is the agent's text, so it goes where Slack reads no markup.
    blocks: [
      plain(headline),
      plain(`$ ${command}`),
      plain(`Score ${score ?? "unknown"}. ${reason ?? ""}`),
      { type: "section", text: { type: "mrkdwn", text: link } },
    ],
    caper: {
      version: 1,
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
      url,
    },
  });
  const timestamp = String(Math.floor(Date.now() / 1000));
  const response = await fetch(webhook.url, {
    method: "POST",
    body,
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUT_MS),
    headers: {
      "content-type": "application/json",
      "caper-delivery": `${id}.${reportHash}`,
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
