import { Readable } from "node:stream";
import { allowing } from "@/tests/gate/support/gated-caper";
import { startHttp } from "@/tests/gate/support/servers";
import { RUNTIMES, type RuntimeName, startCaper } from "@/tests/support/caper";
import { cleanUp } from "@/tests/support/cleanup";
import { setPolicy } from "@/tests/support/policy";
import { makeWorkspace } from "@/tests/support/workspace";
import { bash, medians, printRatio } from "./support/measure";
import { peakDuring, workerProcesses } from "./support/processes";

// Downloads through the gate beside direct ones, from a server on loopback: `npm run bench -- gate`.
const MEGABYTE = Buffer.alloc(1_000_000, "caper");
const DOWNLOAD_MB = 500;
const REQUESTS = 200;

function* megabytes(count: number): Generator<Buffer> {
  for (let sent = 0; sent < count; sent++) yield MEGABYTE;
}

async function measure(runtime: RuntimeName): Promise<void> {
  const server = await startHttp(({ url }, response) => {
    const size = Number.parseInt(url.slice(1), 10);
    Readable.from(megabytes(size)).pipe(response.writeHead(200, { "content-length": size * MEGABYTE.length }));
  });
  const caper = await startCaper({ runtime, privateDatabase: true });
  const cwd = makeWorkspace().path;
  await setPolicy(caper, allowing(server), cwd);

  const curl = (origin: string, path: string | number, flags = ""): string =>
    `curl -fsS ${flags} '${origin}/${path}' > /dev/null`;
  const direct = (path: string | number): Promise<string> => bash(curl(`http://127.0.0.1:${server.port}`, path), cwd);
  const gated = async (path: string | number, flags = ""): Promise<void> => {
    const { state, exitCode, reason, stderr } = await caper.run(curl(server.url, path, flags), { cwd });
    if (state !== "committed" || exitCode) throw new Error(`The download failed: ${reason} ${stderr}`);
  };

  const times = await medians(
    { direct: () => direct(DOWNLOAD_MB), http: () => gated(DOWNLOAD_MB), tunnel: () => gated(DOWNLOAD_MB, "-p") },
    { rounds: 5 },
  );
  const speed = (ms: number): number => (DOWNLOAD_MB * 1000) / ms;
  for (const [name, ms] of Object.entries({ "plain HTTP": times.http, CONNECT: times.tunnel })) {
    printRatio(`500 MB by ${name}, ${runtime}`, [speed(ms), speed(times.direct)], "direct", undefined, "MB/s");
  }

  const many = `0?[1-${REQUESTS}]`;
  const small = await medians({ direct: () => direct(many), gated: () => gated(many) }, { rounds: 3 });
  printRatio(`${REQUESTS} plain HTTP requests in turn, ${runtime}`, [small.gated, small.direct], "direct");

  // The reader is slower than the server, so without back pressure the difference would pile up in memory.
  const peak = (size: number): Promise<number> =>
    peakDuring(workerProcesses(caper), () => gated(size, "-p --limit-rate 100M"));
  const [fifth, whole] = [await peak(DOWNLOAD_MB / 5), await peak(DOWNLOAD_MB)];
  printRatio(`Worker and session, peak with 500 MB, ${runtime}`, [whole, fifth], "with 100 MB", undefined, "MB");
}

console.log("| Measure | Caper | Against | Ratio | Target |\n|---|---|---|---|---|");
for (const runtime of RUNTIMES) await measure(runtime).finally(cleanUp);
