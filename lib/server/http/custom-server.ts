// The app's process, built into dist/app/server.js.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { laneSlot } from "./lane-slot";

/** Longer than a proxy's or a worker's, so that the app never closes a connection that they are reusing. */
const KEEP_ALIVE_MS = 125_000;
const START_LIMIT_MS = 120_000;

const dir = dirname(fileURLToPath(import.meta.url));
const hostname = process.env.HOSTNAME || "127.0.0.1";
const port = Number(process.env.PORT || 3000);

function ownOrigin(): string {
  const host = { "0.0.0.0": "127.0.0.1", "::": "::1" }[hostname] ?? hostname;
  return `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
}

/** Next has no options for the two private settings, and its own standalone server sets them in the same way. */
function configureNext(): void {
  const { config } = JSON.parse(readFileSync(join(dir, ".next/required-server-files.json"), "utf8"));
  Object.assign(process.env, {
    NODE_ENV: "production",
    // A built app ships neither next.config.ts nor the compiler that reads it.
    __NEXT_PRIVATE_STANDALONE_CONFIG: JSON.stringify(config),
    // Where a server action fetches the page that it redirects to. The public address may be a proxy's.
    __NEXT_PRIVATE_ORIGIN: ownOrigin(),
  });
  process.chdir(dir);
}

/** Next logs what is thrown and goes on, so a server that cannot start has to end itself. */
function fail(error: unknown): never {
  console.error(error);
  process.exit(1);
}

async function serve(): Promise<void> {
  configureNext();
  const { default: next } = await import("next");
  const app = next({ dir, hostname, port });
  const overdue = setTimeout(() => fail(new Error("Next did not finish instrumentation.ts.")), START_LIMIT_MS);
  // `prepare` starts instrumentation.ts, which opens the lane, but does not wait for it.
  await app.prepare();
  const lane = await laneSlot().opened;
  clearTimeout(overdue);
  const toNext = app.getRequestHandler();

  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (incoming, outgoing) => {
    const answering = lane(incoming, outgoing) ?? toNext(incoming, outgoing);
    answering.catch((error: unknown) => {
      console.error(error);
      if (outgoing.headersSent) outgoing.destroy();
      else outgoing.writeHead(500).end("Internal Server Error");
    });
  });
  server.on("error", fail).listen(port, hostname);
}

serve().catch(fail);
