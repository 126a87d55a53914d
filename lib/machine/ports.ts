import { randomInt } from "node:crypto";
import { createServer } from "node:net";
import { errorCode } from "@/lib/domain/common/errors";

/** Why nothing can listen on this port, as a system error code, or nothing if it is free. */
export function portError(port: number, host = "127.0.0.1"): Promise<string | undefined> {
  return new Promise((resolve) => {
    const server = createServer();
    server.once("error", (error) => resolve(errorCode(error) ?? error.message));
    server.listen(port, host, () => server.close(() => resolve(undefined)));
  });
}

/** Below the range of outgoing connections, so that none of them takes the port while its server restarts. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(20_000, 32_000);
    const problem = await portError(port);
    if (problem === undefined) return port;
    if (problem !== "EADDRINUSE") throw new Error(`Cannot listen on 127.0.0.1 (${problem}). Is loopback up?`);
  }
}
