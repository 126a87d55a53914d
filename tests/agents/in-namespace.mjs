// node in-namespace.mjs SOCKET_FOLDER PROGRAM [ARGUMENTS], inside a new network namespace.
// Each socket in the folder is named after a port, and becomes that port on the namespace's own loopback.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";

const [folder, program, ...args] = process.argv.slice(2);
execFileSync("ip", ["link", "set", "lo", "up"]);
for (const port of readdirSync(folder)) {
  const server = createServer((client) => pipeline(client, connect(join(folder, port)), client, () => {}));
  await once(server.listen(Number(port), "127.0.0.1"), "listening");
}
const child = spawn(program, args, { stdio: ["ignore", "inherit", "inherit"] });
process.on("SIGTERM", () => child.kill("SIGKILL"));
const [code] = await once(child, "exit");
process.exit(code ?? 1);
