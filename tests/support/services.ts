import { once } from "node:events";
import { createServer, get } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { ensureImage } from "@/worker/host/runtimes/image";
import { onCleanUp } from "./cleanup";
import { startEngine } from "./private-engine";
import { startPostgres } from "./private-postgres";

async function startEngineWithImage(): Promise<string> {
  process.env.DOCKER_HOST = await startEngine();
  await ensureImage({ offline: true, onProgress: (message) => console.error(`Sandbox image: ${message}`) });
  return process.env.DOCKER_HOST;
}

/** What a whole test run shares. Each starts when a test first asks for it, and gives its address. */
const SERVICES = { postgres: startPostgres, engine: startEngineWithImage };
type ServiceName = keyof typeof SERVICES;

const started = new Map<ServiceName, Promise<string>>();

function startHere(name: ServiceName): Promise<string> {
  const address = started.get(name) ?? SERVICES[name]();
  if (!started.has(name)) onCleanUp(() => started.delete(name));
  started.set(name, address);
  return address;
}

/** Lets the processes of test files ask this one, which outlives them, for the services. */
export async function shareServices(): Promise<void> {
  const server = createServer((request, response) => {
    startHere(request.url === "/engine" ? "engine" : "postgres").then(
      (address) => response.end(address),
      (error) => response.writeHead(500).end(error instanceof Error ? error.stack : String(error)),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => server.close());
  process.env.CAPER_TEST_SERVICES = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export async function service(name: ServiceName): Promise<string> {
  if (!process.env.CAPER_TEST_SERVICES) return startHere(name);
  const [response] = await once(get(`${process.env.CAPER_TEST_SERVICES}/${name}`, { agent: false }), "response");
  const answer = await text(response);
  if (response.statusCode !== 200) throw new Error(answer);
  return answer;
}
