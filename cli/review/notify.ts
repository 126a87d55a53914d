import { spawn } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { CommandObject } from "@/lib/domain/command";
import { REWIND } from "@/lib/domain/review/answers";
import { caperHome } from "@/lib/machine/home";
import { findProgram } from "@/lib/machine/processes";
import { oneLine } from "../terminal";

const TITLE = "Caper: a command waits for review";
const KEPT_MS = 24 * 60 * 60_000;

function hasSessionBus({ DBUS_SESSION_BUS_ADDRESS, XDG_RUNTIME_DIR }: NodeJS.ProcessEnv): boolean {
  return Boolean(DBUS_SESSION_BUS_ADDRESS || (XDG_RUNTIME_DIR && existsSync(join(XDG_RUNTIME_DIR, "bus"))));
}

/** The program that shows it on this desktop. The text is an argument, never part of a script. */
function notifier(text: string): string[] | undefined {
  if (process.platform === "darwin") {
    const script = ["on run words", "display notification (item 2 of words) with title (item 1 of words)", "end run"];
    return ["/usr/bin/osascript", ...script.flatMap((line) => ["-e", line]), TITLE, text];
  }
  if (!hasSessionBus(process.env)) return undefined;
  // The body is markup, and both programs read backslashes in it as escapes.
  const body = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("\\", "\\\\");
  const send = findProgram("notify-send");
  if (send) return [send, "--app-name=Caper", "--", TITLE, body];
  const gdbus = findProgram("gdbus");
  const service = ["--dest=org.freedesktop.Notifications", "--object-path=/org/freedesktop/Notifications"];
  const quoted = `"${body.replaceAll('"', '\\"').replaceAll("\n", "\\n")}"`;
  const values = ["Caper", "uint32 0", '""', `"${TITLE}"`, quoted, "@as []", "@a{sv} {}", "int32 -1"];
  return gdbus
    ? [gdbus, "call", "--session", ...service, "--method=org.freedesktop.Notifications.Notify", ...values]
    : undefined;
}

/** Several processes may follow one hold. This throws for all but the first. */
function claim({ id, reportHash }: CommandObject): void {
  const folder = join(caperHome(), "notified");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(join(folder, encodeURIComponent(`${id}-${reportHash}`)), "", { flag: "wx" });
  for (const path of readdirSync(folder).map((name) => join(folder, name))) {
    const made = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (made < Date.now() - KEPT_MS) rmSync(path, { force: true });
  }
}

/** Says on the desktop, once for each hold, that something waits. Without a desktop it does nothing. */
export function notifyOfHold(command: CommandObject): void {
  if (command.state !== "held" || command.tool === REWIND) return;
  if (/^(off|0|false|no)$/i.test(process.env.CAPER_NOTIFY?.trim() ?? "")) return;
  const text = `${oneLine(command.command, 80)}\n${oneLine(command.reason ?? "", 160)}`;
  const [program, ...args] = notifier(text) ?? [];
  if (!program) return;
  try {
    claim(command);
    const child = spawn(program, args, { stdio: "ignore", detached: true, env: { ...process.env } });
    child.on("error", () => undefined).unref();
  } catch {
    // The hold is announced in the terminal and the queue all the same.
  }
}
