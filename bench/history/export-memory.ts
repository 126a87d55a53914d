import { db } from "@/lib/server/db";
import { createToken } from "@/lib/server/team/tokens";
import { startApp } from "@/tests/server/support/app";
import { residentMb } from "../support/processes";

const SHARES = [0.1, 0.25, 0.5, 1];

/** Downloads the whole history from the built app, and notes the app's peak memory along the way. */
export async function measureExport(): Promise<string> {
  const authorization = `Bearer ${await createToken({ role: "auditor" })}`;
  const total = await db.auditEvent.count();
  const { url, child } = await startApp();
  const started = performance.now();
  const reader = (await fetch(`${url}/api/v1/audit/export`, { headers: { authorization } })).body?.getReader();
  const lines = ["| Rows exported | Megabytes sent | Seconds | The app's peak memory |", "|---|---|---|---|"];
  const marks = SHARES.map((share) => Math.floor(share * total));
  let [rows, bytes] = [0, 0];
  for (let part = await reader?.read(); part?.value; part = await reader?.read()) {
    const chunk = Buffer.from(part.value.buffer, part.value.byteOffset, part.value.length);
    for (let at = chunk.indexOf(10); at !== -1; at = chunk.indexOf(10, at + 1)) rows++;
    bytes += chunk.length;
    if (rows < (marks[0] ?? Number.POSITIVE_INFINITY)) continue;
    marks.shift();
    const seconds = Math.round((performance.now() - started) / 1000);
    lines.push(
      `| ${rows} | ${Math.round(bytes / 1e6)} | ${seconds} | ${Math.round(residentMb([child.pid], "VmHWM"))} MB |`,
    );
  }
  if (rows < total) throw new Error(`The export has ${rows} of ${total} rows.`);
  return lines.join("\n");
}
