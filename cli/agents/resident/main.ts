import { closeSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shortHash } from "@/lib/domain/common/sha256";
import { tryLock } from "@/lib/machine/lock";
import { separateCallers } from "./as-caller";
import { serve } from "./serve";
import { Slots } from "./slots";
import { relayFolder } from "./start";

// The process behind `bin/relay`. It holds no state that a call needs, so it may end at any time.

const IDLE_MS = 30 * 60_000;
const TICK_MS = 1000;
const READINESS_PIPE = 3;

function programVersion(): string {
  const stats = statSync(__filename, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.ctimeMs}`;
}

function main(owner: string): void {
  const key = shortHash(owner);
  mkdirSync(relayFolder(), { recursive: true, mode: 0o700 });
  const lock = tryLock(join(relayFolder(), `.${key}`));
  if (lock.kind === "busy") return;
  // What a killed resident left. One that is only finishing its calls has removed its `owner`.
  for (const name of readdirSync(relayFolder()).filter((name) => name.startsWith(key))) {
    if (existsSync(join(relayFolder(), name, "owner"))) rmSync(join(relayFolder(), name), { recursive: true });
  }
  const folder = mkdtempSync(join(relayFolder(), `${key}-`));
  writeFileSync(join(folder, "owner"), `${owner}\n`, { mode: 0o600 });
  separateCallers();

  const version = programVersion();
  let lastCall = Date.now();
  let isRetired = false;
  const slots = new Slots(folder, (request, reply) => {
    lastCall = Date.now();
    return serve(request, reply);
  });
  const retire = (): void => {
    slots.close();
    rmSync(join(folder, "owner"), { force: true });
    lock.release();
    isRetired = true;
  };
  setInterval(() => {
    if (isRetired && !slots.isBusy) {
      rmSync(folder, { recursive: true, force: true });
      process.exit(0);
    }
    if (Date.now() - lastCall > IDLE_MS || programVersion() !== version || !existsSync(folder)) retire();
  }, TICK_MS);
  process.on("SIGTERM", retire);
  closeSync(READINESS_PIPE);
}

main(process.env.CAPER_RELAY_OWNER ?? "");
